"""Read a project's documentation (Markdown, reStructuredText or built HTML), a section to a thread.

Every page is made HTML first, and then cut at its headings.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from lxml import etree
from markdown_it import MarkdownIt

from knownfix.exceptions import InputError
from knownfix.markup.charset import decode_page
from knownfix.markup.html import html_blocks
from knownfix.model.thread import DOCUMENTATION, Post, Source, Thread
from knownfix.model.urls import is_web_address, section_key
from knownfix.sources.archives import describe_damage
from knownfix.sources.discourse.reader import forum_at
from knownfix.sources.document import Items, Manual, PassedOver, Problem
from knownfix.sources.fields import clean

MAX_BYTES = 8_000_000

_MARKDOWN, _RST, _HTML = (".md", ".markdown"), (".rst",), (".html", ".htm")
SUFFIXES = (*_MARKDOWN, *_RST, *_HTML)
_FOLDERS = frozenset({"doc", "docs", "documentation"})
# What a build leaves beside the pages.
_BY_PRODUCTS = frozenset({
    "_build", "_sources", "_static", "_modules", "_templates", "_downloads", "node_modules",
    "genindex.html", "py-modindex.html", "search.html", "404.html",
})  # fmt: skip
_PROGRAMS = (".py", ".js", ".css")  # examples and themes, which can look like broken JSON
_ON_GITHUB = re.compile(r"(https?://github\.com/[^/]+/[^/]+)/(?:blob|tree)/")

_FRONT_MATTER = re.compile(r"\s*+---\n(?P<settings>[\w-]+:.*\n(?:.*\n){0,100}?)---\n")
_FRONT_TITLE = re.compile(r"^title: *[\"']?(.*?)[\"']?$", re.MULTILINE)
_FENCED = re.compile(r"^ *+(?:```|~~~)(?s:.*?)(?:^ *+(?:```|~~~)|\Z)", re.MULTILINE)
# MkDocs' admonitions and tabs indent their text, which CommonMark would take for code.
_INDENTED_BOX = re.compile(
    r'^(?:!!!|\?\?\?\+?|===) [\w -]*+(?:"(?P<title>.*)")? *\n(?P<text>(?:(?: {4}.*| *)\n)*)',
    re.MULTILINE,
)
_MYST_BOX = re.compile(
    r"^(?P<fence>```+|:::+)\{(?:note|tip|hint|warning|important|caution|attention|seealso"
    r"|admonition)\}(?P<text>(?:.*\n){1,200}?)(?P=fence)$",
    re.MULTILINE,
)
_MYST_LABEL = re.compile(r"^\(.*\)=$", re.MULTILINE)
_CHOSEN_ID = re.compile(r"\{:? ?#([\w-]+) ?\}$")

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_CONTENT = ("//article[.//h1]", "//*[@role='main']", "//main")
_NAVIGATION = frozenset({
    "nav", "footer", "script", "style", "svg", "button", "form", "headerlink", "hash-link",
    "toctree-wrapper", "contents", "toc", "linenos", "viewcode-link", "md-source-file",
    "md-content__button", "navigation",
})  # fmt: skip
_CUT = "\ue000"  # stands for a heading while a page is cut
_CODE_OR_SPACE = re.compile(r"(<pre>.*?</pre>)|\s+", re.DOTALL)
_BESIDE_LINKS = 30  # letters. A section with fewer only sends its reader elsewhere
_VAGUE_HEADING = 2  # words. "Usage" needs the heading above it


class _Section(NamedTuple):
    title: str
    anchor: str
    html: str


def is_by_product(path: Path) -> bool:
    """Whether a file, given by its path within the folder, only serves the pages."""
    return path.suffix in _PROGRAMS or not _BY_PRODUCTS.isdisjoint(path.parts)


def without_code(markdown: str) -> str:
    """A page may quote a mail, a note or a numbered log, and is none of them for that."""
    return _FENCED.sub("", markdown)


def is_in_docs_folder(path: Path, root: Path) -> bool:
    folders = root.resolve().name, *path.parent.relative_to(root).parts
    return not _FOLDERS.isdisjoint(map(str.lower, folders))


def read_manual(named: Path, pages: Sequence[Path], site: str | None) -> Items:
    """The sections of these pages, which are the file or lie in the folder that the user named."""
    is_folder = named.is_dir()
    root = named if is_folder else named.parent
    places = [_Place(root, site), _Place(root, None)]  # it may have been added without its address
    sections, read, is_whole = [], [], is_folder
    for page in pages:
        try:
            found = [*places[0].threads(page)]
        except (InputError, OSError) as error:
            reason = describe_damage(error) if isinstance(error, OSError) else str(error)
            yield Problem(clean(str(page)), reason)
            is_whole = False
            continue
        sections += found
        read.append(page)
        if not found:
            yield PassedOver(clean(str(page)))
    if sections:
        replaced = [
            (place.source.name, prefix)
            for place in places
            for prefix in ([place.prefix] if is_whole else map(place.key, read))
        ]
        yield Manual(tuple(sections), tuple(replaced))


class _Place:
    """A folder of documentation, and the addresses that its pages have on the web."""

    def __init__(self, root: Path, site: str | None) -> None:
        self._root, folder = root, root.resolve()
        self._is_sphinx = (root / "conf.py").exists()
        if site:
            address = forum_at(site)
            self._base = _ON_GITHUB.sub(r"\1/blob/", address.url)
            self.source = Source(f"{address.name} (docs)", DOCUMENTATION, self._base)
        else:  # the keys do not give the path away
            self._base = f"https://{sha256(bytes(folder)).hexdigest()[:16]}"
            name = clean(f"{folder.parent.name}/{folder.name} (docs)")
            self.source = Source(name, DOCUMENTATION, has_local_name=True)
        self._shows_files = not site or bool(_ON_GITHUB.match(self._base))
        self.prefix = section_key(self._base).partition("#")[0]

    def key(self, page: Path) -> str:
        """That of the page's first section, with which those of the others begin."""
        return section_key(self._address(page))

    def threads(self, page: Path) -> Iterator[Thread]:
        if page.stat().st_size > MAX_BYTES:
            raise InputError(f"a page of documentation may have at most {MAX_BYTES // 10**6} MB")
        address = self._address(page) if self.source.url else clean(str(page.resolve()))
        key = self.key(page)
        for title, anchor, html in self._sections(page):
            url = f"{address}#{quote(anchor)}" if anchor else address
            yield Thread(
                key=key + anchor.lower(),
                source=self.source,
                url=url,
                title=title,
                posts=(Post(key="1", number=1, url=url, body=html, markup="html"),),
                state="closed",
            )

    def _address(self, page: Path) -> str:
        path = PurePosixPath(clean(page.relative_to(self._root).as_posix()))
        suffix, last = path.suffix.lower(), PurePosixPath(self._base)
        if last.suffix in SUFFIXES and last.stem == path.stem:
            return self._base  # `--site` gave the page's own address
        if self._shows_files or suffix in _HTML:
            ending = str(path)
        elif suffix in _RST or self._is_sphinx:
            ending = str(path.with_suffix(".html"))
        else:
            is_index = path.stem.lower() in ("index", "readme")
            ending = f"{path.parent if is_index else path.with_suffix('')}/".removeprefix("./")
        return f"{self._base}/{quote(ending)}"

    def _sections(self, page: Path) -> list[_Section]:
        text, suffix = clean(decode_page(page.read_bytes())).replace(_CUT, ""), page.suffix.lower()
        try:
            if suffix in _RST:
                from knownfix.markup.rst import rst_as_html  # docutils is slow to import

                text = rst_as_html(text)
            elif suffix in _MARKDOWN:
                text = _markdown_as_html(text)
        except (RecursionError, ValueError):
            raise InputError("its text is nested too deeply, or defined in a circle") from None
        if (content := _content(text, is_built=suffix in _HTML)) is None:
            return []
        if suffix in _MARKDOWN or (suffix in _RST and self._shows_files):
            self._name_headings(content)
        return [*_cut(content, clean(page.stem))]

    def _name_headings(self, content: etree._Element) -> None:
        """Give each heading the id that GitHub, Sphinx or else MkDocs would."""
        seen: Counter[str] = Counter()
        for heading in content.iter(*_HEADINGS):
            words = _text(heading).lower()
            plain = unicodedata.normalize("NFKD", words).lower().encode("ascii", "ignore").decode()
            if chosen := _CHOSEN_ID.search(_text(heading)):
                slug = chosen[1]
            elif self._shows_files:
                slug = re.sub(r"[^\w -]", "", words).replace(" ", "-")
            elif self._is_sphinx:
                slug = re.sub(r"[^a-z\d]+", "-", plain).lstrip("-0123456789").rstrip("-")
            else:
                slug = re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip())
            repeat = f"{'-' if self._shows_files else '_'}{seen[slug] + (not slug)}"
            heading.set("id", slug + repeat * bool(seen[slug] or not slug))
            seen[slug] += 1


def _markdown_as_html(text: str) -> str:
    def unindented(box: re.Match[str]) -> str:
        return f"{box['title'] or ''}\n\n" + re.sub(r"(?m)^ {4}", "", box["text"]) + "\n"

    text = "\n".join(map(str.rstrip, text.replace("\xa0", " ").expandtabs(4).split("\n"))) + "\n"
    if front := _FRONT_MATTER.match(text):
        title, text = _FRONT_TITLE.search(front["settings"]), text[front.end() :]
        if title and not text.lstrip().startswith("# "):
            text = f"# {title[1]}\n{text}"
    text = _INDENTED_BOX.sub(unindented, _MYST_LABEL.sub("", text))
    return str(MarkdownIt().enable("table").render(_MYST_BOX.sub(r"\g<text>", text)))


def _content(html: str, *, is_built: bool) -> etree._Element | None:
    """A page without its navigation. A built page that marks no main part has none."""
    page = etree.fromstring(html.encode() + b"<p>", etree.HTMLParser(encoding="utf-8"))
    if page is None:  # nothing but a comment
        return None
    etree.strip_elements(page, etree.Comment, with_tail=False)
    parts = (page.xpath(path) for path in (_CONTENT if is_built else ("//body",)))
    content: etree._Element | None = next(filter(None, parts), [None])[0]  # type: ignore[assignment, index]
    if content is not None:
        for element in content.iterdescendants():
            names = element.tag, element.get("role"), *element.get("class", "").split()
            if not _NAVIGATION.isdisjoint(names):
                element.tag = "nav"
        etree.strip_elements(content, "nav", with_tail=False)
    return content


def _cut(content: etree._Element, file_name: str) -> Iterator[_Section]:
    """The sections that have words of their own. The first has the page's address, no anchor."""
    places, above = [(file_name, "")], dict[str, str]()
    for heading in [*content.iter(*_HEADINGS)]:
        parent = heading.getparent()
        owner = parent if parent is not None and parent.find(heading.tag) is heading else heading
        anchor = heading.get("id") or owner.get("id") or ""
        words = _CHOSEN_ID.sub("", _text(heading)).strip()
        if not anchor and len(places) > 1:  # nothing links to it, so it stays in its section
            continue
        above = {tag: text for tag, text in above.items() if tag < heading.tag}
        context = [*above.values()][-1:] if len(words.split()) <= _VAGUE_HEADING else []
        above[heading.tag] = words
        is_title = len(places) == 1 and heading.tag == "h1"
        places.append((": ".join([*context, words]), "" if is_title else anchor))
        del heading[:]
        heading.tag, heading.text = "span", _CUT
    sections: dict[str, list[_Section]] = defaultdict(list)  # a page may repeat an id
    for (title, anchor), html in zip(places, _plain_html(content).split(_CUT), strict=False):
        sections[anchor.lower()].append(_Section(title, anchor, html))
    for pieces in sections.values():
        html = "".join(piece.html for piece in pieces).strip()
        unlinked, links = re.subn(r"<a\b[^<>]*>[^<]*</a>", "", html)
        letters = sum(len(re.sub(r"\W", "", block.text)) for block in html_blocks(unlinked))
        if letters > (_BESIDE_LINKS if links else 0):
            yield pieces[-1]._replace(html=html)


def _plain_html(content: etree._Element) -> str:
    """Without styles, line breaks, or the links that mean nothing away from the page."""
    for element in content.iter():
        href = element.get("href", "")
        element.attrib.clear()
        if is_web_address(href) and element.find("code") is None:
            element.set("href", href)
    etree.strip_tags(content, "span", "section", "img")
    html = etree.tostring(content, encoding="unicode", method="html", with_tail=False)
    inner = html[html.find(">") + 1 : html.rfind("<")]
    return _CODE_OR_SPACE.sub(lambda found: found[1] or " ", inner)


def _text(element: etree._Element) -> str:
    return " ".join(
        etree.tostring(element, encoding="unicode", method="text", with_tail=False).split()
    )
