"""Mailing list archives on loopback, laid out as the real ones are."""

import base64
import gzip
import hashlib

from support.loopback import Reply, Site
from support.mails import mbox_of, mhonarc_index, mhonarc_page, pipermail_text


class Archive(Site):
    """A list's archive that follows `letters`, in which None is a message that was taken out."""

    def __init__(self, letters):
        super().__init__()
        self.letters = list(letters)

    def answer(self, request):
        return self.published().get(request.path) or Reply("Not found", 404)

    def months(self, spelling):
        months = {}
        for number, letter in enumerate(self.letters):
            if letter:
                months.setdefault(letter.moment.strftime(spelling), {})[number] = letter
        return months

    def asked_for(self, part):
        return [request.target for request in self.requests if part in request.target]


class Mhonarc(Archive):
    path = "/builders/"

    def published(self):
        months = self.months("%Y/%m")
        links = (f'<a href="{m[:4]}/builders-{m.replace("/", "")}/">{m}</a>' for m in months)
        pages = {self.path: f"<html>{''.join(links)}<a href='../other/2024/05/'>x</a></html>"}
        for month, letters in months.items():
            names = [f"msg{number:05}.html" for number in letters]
            folder = f"{self.path}{month}/"
            pages[f"{folder}maillist.html"] = mhonarc_index(
                *names[:2], *["mail2.html"][: len(names) > 2]
            )
            pages[f"{folder}mail2.html"] = mhonarc_index(*names[2:], "maillist.html")
            pages |= {
                folder + n: mhonarc_page(m) for n, m in zip(names, letters.values(), strict=True)
            }
        return pages


class Pipermail(Archive):
    path = "/pipermail/builders/"

    def published(self):
        pages, links = {}, []
        for month, letters in self.months("%Y-%B").items():
            text = pipermail_text(*letters.values()).encode()
            # Some servers undo the compression on the way.
            pages[f"{self.path}{month}.txt.gz"] = (
                text if "April" in month else gzip.compress(text, mtime=0)
            )
            entries = (
                f'<LI><A HREF="{n:06}.html">{m.subject}</A><I>{m.author}</I>'
                for n, m in letters.items()
            )
            pages[f"{self.path}{month}/date.html"] = f"<HTML><ul>{''.join(entries)}</ul></HTML>"
            links.append(f'<A href="{month}.txt.gz">[ Text {len(text)} bytes ]</a>')
        return pages | {self.path: f"<HTML>{''.join(links)}</HTML>"}


class HyperKitty(Archive):
    """It cannot export the letters named in `unexportable`. A letter's name serves as its hash."""

    path = "/archives/list/builders@example.org/"
    api = "/archives/api/list/builders@example.org/"
    unexportable = ()

    def answer(self, request):
        if "builders.example.org" in request.path:
            moved = request.target.replace("builders.example.org", "builders@example.org")
            return Reply(status=302, headers={"Location": moved})
        if request.path.startswith(f"{self.path}export/"):
            return self.export(request)
        return super().answer(request)

    def export(self, request):
        start, end = request.value("start", ""), request.value("end", "9999")
        letters = [
            letter
            for letter in filter(None, self.letters)
            if start <= letter.day < end
            and request.value("message") in (None, letter.name, _hash(letter))
            and request.value("thread") in (None, self.thread_of(letter))
        ]
        if any(letter.name in self.unexportable for letter in letters):
            return Reply(b"")
        return gzip.compress(mbox_of(*letters).encode())

    def thread_of(self, letter):
        parents = [other for other in filter(None, self.letters) if other.name == letter.parent]
        return self.thread_of(parents[0]) if parents else letter.name

    def published(self):
        pages = {self.path: "<html>HyperKitty</html>"}
        for letter in filter(None, self.letters):
            thread, day = self.thread_of(letter), letter.moment
            day_page = f"{self.path}{day.year}/{day.month}/{day.day}/"
            link = f'<a href="{self.path}thread/{thread}/">x</a>'
            pages[day_page] = pages.get(day_page, "") + link
            listed = {
                "url": letter.name,
                "parent": letter.parent or None,
                "message_id": letter.id,
                "message_id_hash": letter.name,
                "sender": {"address": "someone (a) example.org"},
                "sender_name": letter.author,
                "subject": letter.subject,
                "date": letter.moment.isoformat(),
            }
            listing = pages.setdefault(f"{self.api}thread/{thread}/emails/", {"results": []})
            listing["results"].append(listed)
            pages[f"{self.api}email/{letter.name}/"] = listed | {"content": letter.body}
        return pages


def _hash(letter):
    return base64.b32encode(hashlib.sha1(letter.id.encode()).digest()).decode()


class PlainFile(Archive):
    path = "/files/builders.mbox"

    def answer(self, request):
        text = mbox_of(*filter(None, self.letters))
        tag = f'"{len(text)}"'
        if request.path != self.path:
            return Reply("Not found", 404)
        return (
            Reply(status=304)
            if request.headers["If-None-Match"] == tag
            else Reply(text, headers={"ETag": tag})
        )
