"""Stack Exchange's API on loopback, with one site behind it."""

import re

from support.loopback import Reply, Site
from support.word_search import WordSearch

ASKED = 1_700_000_000


class StackExchange(Site):
    def __init__(self):
        super().__init__()
        self.questions, self.answers, self.comments = [], [], []
        self.extra = {}  # further fields of every reply
        self.index = WordSearch(
            lambda: ((at, q["title"], q["body"]) for at, q in enumerate(self.questions))
        )

    def solved(self, title, body, answer, thanks):
        number = 10 * len(self.questions) + 10
        asker = _item({"user_id": 1, "display_name": "Zo&#235;"})
        self.questions.append(
            asker
            | {"question_id": number, "title": title, "body": body, "tags": ["widget"]}
            | {"answer_count": 1, "accepted_answer_id": number + 1}
        )
        self.answers.append(
            _item({}) | {"question_id": number, "answer_id": number + 1, "body": answer}
        )
        self.comments.append(asker | {"post_id": number + 1, "comment_id": number, "body": thanks})

    def answer(self, request):
        if request.value("site") != "stackoverflow.com":
            return Reply({"error_id": 400, "error_message": "No site found for name"}, 400)
        if request.path == "/search/advanced":
            assert request.value("sort") == "relevance"
            found = (self.questions[at] for at, _ in self.index.find(request.value("q").split()))
            items = [q for q in found if request.value("tagged") in (None, *q["tags"])]
        else:
            ids, kind = re.fullmatch(r"/(?:questions|posts)/([\d;]+)/(\w+)", request.path).groups()
            parent = "question_id" if kind == "answers" else "post_id"
            items = [item for item in getattr(self, kind) if str(item[parent]) in ids.split(";")]
        if request.value("filter") != "withbody":
            items = [{k: v for k, v in item.items() if k != "body"} for item in items]
        return {"items": items, "has_more": False, "quota_remaining": 299} | self.extra


def _item(owner):
    return {"owner": owner, "score": 3, "creation_date": ASKED, "content_license": "CC BY-SA 4.0"}
