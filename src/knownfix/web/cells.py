"""The cells of Datasette's tables: linked to our pages, and short enough to scan."""

import json
from typing import Any

from markupsafe import Markup

from knownfix.extract.quotation import as_blocks
from knownfix.markup.blocks import blocks_of
from knownfix.model.thread import Post
from knownfix.store.schema import JSON_LIST_COLUMNS
from knownfix.web.exports import table_request
from knownfix.web.links import Links
from knownfix.web.typesetting import outward_link, shortened, verbatim

FLAGS = ("private", "partial", "accepted", "generic", "boilerplate", "consequence", "known", "weak")
ADDRESSES = ("url", "via", "confirmation_url", "objection_url")
TIMES = ("created_at", "updated_at")

_LONGEST = 240
_OPENING = 5000  # enough markup to hold that many characters of text
_LONG_TEXTS = ("body", "text", "line", "confirmation", "objection")


def cell(links: Links, table: str, row: Any, column: str, value: Any) -> str | None:
    """What a cell shows, or `None` to leave it to Datasette."""
    if value in ("", None) or isinstance(value, bytes):
        return None
    request = table_request.get()
    is_own_page = request is not None and "pks" in request.url_vars
    if is_own_page and column in (*_LONG_TEXTS, *JSON_LIST_COLUMNS):
        text = "\n".join(json.loads(value)) if column in JSON_LIST_COLUMNS else value
        return Markup("<pre>{}</pre>").format(verbatim(text))
    if address := _page_for(links, table, row, column, value):
        label = value["label"] if isinstance(value, dict) else value
        return Markup('<a href="{}">{}</a>').format(address, shortened(str(label), _LONGEST))
    return _formatted(row, column, value)


def _formatted(row: Any, column: str, value: Any) -> str | None:
    if column in ADDRESSES:
        return outward_link(value, _host(value))
    if column == "evidence" and _value_of(row, "known") == 0:
        return Markup('{} <span class="badge maybe">not a known fix</span>').format(value)
    if column in JSON_LIST_COLUMNS:
        return shortened(", ".join(json.loads(value)), _LONGEST) or Markup("&nbsp;")
    if column in FLAGS:
        return "yes" if value else "no"
    if column in TIMES:
        return Markup('<time title="{}">{}</time>').format(value, value[:10])
    return shortened(_words(row, column, value), _LONGEST) if column in _LONG_TEXTS else None


def _host(url: str) -> str:
    """An address by its host, since the starts of their paths are all alike."""
    return shortened(url.partition("://")[2].partition("/")[0] or url, 36)


def _words(row: Any, column: str, value: str) -> str:
    """A text without its markup."""
    if column == "text":
        blocks = as_blocks(value)
    elif column == "body" and (markup := _value_of(row, "markup")):
        blocks = blocks_of(Post(key="", number=0, url="", body=value[:_OPENING], markup=markup))
    else:
        return value
    return " ".join(block.text for block in blocks if block.kind != "quote") or value


def _page_for(links: Links, table: str, row: Any, column: str, value: Any) -> str | None:
    match table, column:
        case "threads", "title":
            return links.thread(row["id"])
        case "signatures", "signature":
            return links.error(row["id"])
        case _, "thread_id" | "original_id" | "target_id":
            return links.thread(_key(value))
        case _, "signature_id":
            return links.error(_key(value))
        case ("posts", "number") | ("errors", "post") if thread := _value_of(row, "thread_id"):
            return links.post(_key(thread), value)
    return None


def _value_of(row: Any, column: str) -> Any:
    """Another cell of the row, unless the visitor has left its column out."""
    return dict(row).get(column)


def _key(value: Any) -> int:
    """A foreign key's own value, which Datasette may have paired with its label."""
    return int(value["value"] if isinstance(value, dict) else value)
