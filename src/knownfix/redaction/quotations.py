"""Find where posts quote or repeat hidden words, and cut those lines."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from hashlib import sha256
from html import escape
from itertools import groupby

from knownfix.markup.blocks import blocks_of
from knownfix.model.thread import Block, Post, Thread
from knownfix.model.words import Words, phrases_of, words_of

QUOTATION_REMOVED = "[quotation removed]"

# In a marked quotation a short phrase gives a post away. Elsewhere it could be chance.
_QUOTED_WORDS = 3
_REPEATED_WORDS = 8
_WORDS_OF_A_WHOLE_LINE = 5
# Code is copied and not retyped, so less of it tells. Shorter lines, such as `fi`, are anybody's.
_CODE_WORDS = 4
_LETTERS_OF_A_CODE_LINE = 7

_DIGESTS = "[digests]"

_QUOTED_TOPIC = re.compile(r'data-topic="(\d+)"')
_QUOTED_POST = re.compile(r'data-post="(\d{1,9})"')
_BLOCKQUOTE = re.compile(r"<(/?)blockquote\b[^<>]*>", re.IGNORECASE)
_QUOTE_MARK = re.compile(r" *(?:[-*+] +|\d+[.)] +)?>")
_IN_BLOCKQUOTE = re.compile(r"(?is)<blockquote\b[^<>]*>.*?(?:</blockquote>|\Z)")
_ELISION = re.compile(r"…|\.{3}|[(\[<] ?(?:snip|cut)\w* ?[)\]>]", re.IGNORECASE)
_IN_QUOTATION_MARKS = re.compile(r'"[^"\n]*"|“[^“”\n]*”')
_INLINE_CODE = re.compile(r"`([^`\n]+)`")
_PICTURE = re.compile(r'<img\s(?![^<>]*class="[^"<>]*(?:emoji|avatar))[^<>]*?src="([^"<>]+)"')

_ELEMENTS = {
    "prose": "<p>{}</p>",
    "code": "<pre>{}</pre>",
    "quote": '<aside class="quote">{}</aside>',
}


def quoted_threads(thread: Thread) -> set[str]:
    """The keys of other topics, where Discourse names them in a quotation or a preview."""
    forum = thread.key.rpartition("/")[0]
    topics = {topic for post in thread.posts for topic in _QUOTED_TOPIC.findall(post.body)}
    return {f"{forum}/{topic}" for topic in topics} - {thread.key}


def topic_attribute(thread: Thread) -> str:
    """What a post that quotes this thread from another has in its markup, if anything."""
    is_topic = thread.source.traits.numbers_posts
    return f'data-topic="{thread.key.rpartition("/")[2]}"' if is_topic else ""


def without_quotations(
    posts: Sequence[Post], withheld: Sequence[Post], elsewhere: Sequence[Post]
) -> list[Post]:
    """A thread's posts, less the lines that they took from its withheld posts or from others'."""
    if not (withheld or elsewhere):
        return list(posts)
    words = _Words()
    for post in elsewhere:
        words.withhold(post)
    left, sources = {}, set(withheld)
    for post in _as_written(posts, withheld):
        if post in sources:
            words.withhold(post)
        else:
            left[post.key] = words.show(post)
    return [left[post.key] for post in posts]


def digested(post: Post) -> Post:
    """What is enough to know a withheld post's words again, but not to read them.

    Short phrases have no digest, since a dictionary would turn those back into the text.
    """
    blocks = blocks_of(post)
    phrases = _long_phrases(block.text for block in blocks) | _code_phrases(blocks)
    phrases.update((url,) for url in _PICTURE.findall(post.body))
    return replace(post, author="", body=" ".join([_DIGESTS, *sorted(map(_digest, phrases))]))


def is_digested(post: Post) -> bool:
    return not post.author and post.body.startswith(_DIGESTS)


class _Words:
    """Follows a thread in order of time. Words belong to the post that had them first."""

    def __init__(self) -> None:
        self._public: set[Words] = set()
        self._short: set[Words] = set()
        self._long: set[Words] = set()
        self._code: set[Words] = set()
        self._authors: set[str] = set()
        self._pictures: set[str] = set()
        self._digests: set[str] = set()

    def withhold(self, post: Post) -> None:
        if is_digested(post):
            self._digests.update(post.body.split())
            return
        blocks = blocks_of(post)
        texts = [block.text for block in blocks]
        self._code |= _code_phrases(blocks) - self._public
        self._short |= _short_phrases(texts) - self._public
        self._long |= _long_phrases(texts) - self._public
        self._authors.add(post.author)
        self._pictures.update(_PICTURE.findall(post.body))

    def show(self, post: Post) -> Post:
        """The post without what is withheld so far. The rest of it is public from now on."""
        quoted = {words_of(line) for text in _quotations(post) for line in text.split("\n")}
        # Its author may have posted its prose again, without what it was hidden for.
        may_repeat = bool(post.author) and post.author in self._authors

        def is_quotation(line: str) -> bool:
            is_marked = words_of(line) in quoted or bool(_QUOTE_MARK.match(line))
            excerpts = _excerpts(line) if is_marked else []
            return any(self._has_short_phrase(one) or self._is_untraced(one) for one in excerpts)

        def is_taken(line: str) -> bool:
            is_repeated = not may_repeat and self._has_long_phrase(line)
            return is_repeated or is_quotation(line) or self._has_code(line)

        def left_of(block: Block) -> Block:
            text = _without_lines(block.text, is_taken)
            if block.kind != "code":
                text = _IN_QUOTATION_MARKS.sub(self._inline, text)
            if text == block.text:
                return block
            return Block(block.kind, text, tuple(url for url in block.links if url in text))

        blocks = blocks_of(post)
        kept = list(map(left_of, blocks))
        self._release([block.text for block in kept])
        return rewritten(post, kept) if kept != blocks or self._lingers_in(post.body) else post

    def _inline(self, found: re.Match[str]) -> str:
        # One word in quotation marks is a term or a string, and nobody's saying.
        return (
            QUOTATION_REMOVED if " " in found[0] and self._has_short_phrase(found[0]) else found[0]
        )

    def _release(self, texts: Sequence[str]) -> None:
        phrases = _short_phrases(texts) | _long_phrases(texts)
        phrases.update(run for text in texts for run in phrases_of(words_of(text), _CODE_WORDS))
        self._public |= phrases
        self._code -= phrases
        self._short -= phrases
        self._long -= phrases

    def _has_short_phrase(self, line: str) -> bool:
        words = words_of(line)
        length = min(len(words), _QUOTED_WORDS)
        return bool(words) and not self._short.isdisjoint(phrases_of(words, length))

    def _is_untraced(self, quotation: str) -> bool:
        """Digests cannot tell a short quotation, so one that no shown post had may be of theirs."""
        words = words_of(quotation) if self._digests else ()
        length = min(len(words), _QUOTED_WORDS)
        return bool(words) and self._public.isdisjoint(phrases_of(words, length))

    def _has_long_phrase(self, line: str) -> bool:
        words = words_of(line)
        return self._has_any([words, *phrases_of(words, _REPEATED_WORDS)], self._long)

    def _has_code(self, line: str) -> bool:
        """One plain word counts only where it stands alone: in a sentence it is just a word."""
        words = words_of(line)
        runs = (run for n in range(2, _CODE_WORDS + 1) for run in phrases_of(words, n))
        alone = map(words_of, _INLINE_CODE.findall(line))
        return self._has_any([words, *alone, *runs, *_generated_words(words)], self._code)

    def _has_any(self, phrases: Sequence[Words], withheld: set[Words]) -> bool:
        unseen = set(phrases) - self._public if self._digests else ()
        return not (withheld.isdisjoint(phrases) and self._digests.isdisjoint(map(_digest, unseen)))

    def _lingers_in(self, markup: str) -> bool:
        """Markup holds more than its blocks do, such as pictures and a mail's footer."""
        return (
            self._has_long_phrase(markup)
            or any(url in markup for url in self._pictures)
            or any(_digest((url,)) in self._digests for url in _PICTURE.findall(markup))
        )


def _digest(phrase: Words) -> str:
    return sha256(" ".join(phrase).encode(errors="replace")).hexdigest()[:16]


def _as_written(posts: Sequence[Post], withheld: Sequence[Post]) -> list[Post]:
    """In order of time, taking a post that was edited to quote a later one as written last."""
    everything = [*withheld, *posts]
    is_dated = all(post.created_at for post in everything)
    everything.sort(key=lambda post: (post.created_at if is_dated else "", post.number))
    numbers = {post.number for post in withheld}

    def quotes_a_later_one(post: Post) -> bool:
        quoted = numbers.intersection(map(int, _QUOTED_POST.findall(post.body)))
        return post.number not in numbers and max(quoted, default=0) > post.number

    return sorted(everything, key=quotes_a_later_one)


def _quotations(post: Post) -> list[str]:
    """With every `<blockquote>`, though people also use that to set off a log."""
    if post.markup == "html":
        post = replace(post, body=_BLOCKQUOTE.sub(r'<\1aside class="quote">', post.body))
    blocks = blocks_of(post)
    # In Markdown the tag stays in the text.
    tagged = _IN_BLOCKQUOTE.finditer("\n".join(block.text for block in blocks))
    quotes = [block.text for block in blocks if block.kind == "quote"]
    return [*quotes, *(found[0] for found in tagged)]


def _excerpts(line: str) -> list[str]:
    """A quoted line whole, and then each piece between the places where words were left out."""
    line = _BLOCKQUOTE.sub("", line)
    return [line, *_ELISION.split(line)]


def _without_lines(text: str, is_withheld: Callable[[str], bool]) -> str:
    runs = groupby(text.split("\n"), key=is_withheld)
    return "\n".join(QUOTATION_REMOVED if cut else "\n".join(lines) for cut, lines in runs)


def _short_phrases(texts: Iterable[str]) -> set[Words]:
    lengths = range(1, _QUOTED_WORDS + 1)
    return {
        phrase for text in map(words_of, texts) for n in lengths for phrase in phrases_of(text, n)
    }


def _long_phrases(texts: Iterable[str]) -> set[Words]:
    phrases: set[Words] = set()
    for text in texts:
        lines = map(words_of, text.split("\n"))
        phrases.update(line for line in lines if len(line) >= _WORDS_OF_A_WHOLE_LINE)
        phrases.update(phrases_of(words_of(text), _REPEATED_WORDS))
    return phrases


def _code_phrases(blocks: Iterable[Block]) -> set[Words]:
    phrases: set[Words] = set()
    for block in blocks:
        lines = block.text.split("\n") if block.kind == "code" else _INLINE_CODE.findall(block.text)
        for words in map(words_of, lines):
            if sum(map(len, words)) >= _LETTERS_OF_A_CODE_LINE:
                phrases.update(phrases_of(words, min(len(words), _CODE_WORDS)))
                phrases.update(_generated_words(words))
    return phrases


def _generated_words(words: Words) -> list[Words]:
    """Long words that mix letters and digits, as keys, passwords and hosts' names do."""
    long = (word for word in words if len(word) >= _LETTERS_OF_A_CODE_LINE)
    return [(word,) for word in long if not (word.isalpha() or word.isdigit())]


def rewritten(post: Post, blocks: Iterable[Block]) -> Post:
    """The post with nothing but these blocks. HTML is the markup that reads back the same."""
    return replace(post, body="\n".join(map(_element, blocks)), markup="html")


def _element(block: Block) -> str:
    links = "".join(f'<a href="{escape(url)}"></a>' for url in block.links)
    return _ELEMENTS[block.kind].format(escape(block.text, quote=False) + links)
