"""reStructuredText to plain HTML, with Sphinx's additions understood and no other file read."""

import re
from collections.abc import Iterator
from html import escape, unescape

from docutils import nodes
from docutils.core import publish_doctree

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "doctitle_xform": False,
    "auto_id_prefix": "id",
    "report_level": 5,
    "halt_level": 5,
    "line_length_limit": 100_000,
}
_DIRECTIVE = re.compile(
    r"^(?P<indent> *+)\.\. +(?P<name>\w[\w:-]*?) ?::(?: +(?P<argument>.*))?$"
    r"(?:\n(?P=indent) +:[\w-]+:(?: .*)?$)*",
    re.MULTILINE,
)
_CODE = frozenset({"code", "code-block", "sourcecode", "parsed-literal", "doctest", "testcode"})
_ELSEWHERE = frozenset({"literalinclude", "csv-table"})
_UNSEEN = frozenset({
    "toctree", "contents", "include", "raw", "image", "figure", "index", "meta", "highlight",
    "module", "currentmodule", "py:module", "moduleauthor", "sectionauthor", "todo", "role",
    "default-role", "autosummary", "testsetup", "testcleanup",
})  # fmt: skip
_UNSEEN_NODES = (
    nodes.Invisible, nodes.system_message, nodes.docinfo, nodes.citation_reference,
    nodes.footnote_reference,
)  # fmt: skip
_ROLE = re.compile(r":(?P<name>[\w:-]+):`[~!]?(?P<words>[^`<]+)(?P<target><[^`]*>)?`")
_TAGS = {
    "paragraph": "p", "literal": "code", "title_reference": "code", "literal_block": "pre",
    "doctest_block": "pre", "list_item": "li", "bullet_list": "ul", "enumerated_list": "ol",
    "table": "table", "row": "tr", "entry": "td", "term": "p", "line": "p",
}  # fmt: skip


def rst_as_html(text: str) -> str:
    """Each heading has the id that Sphinx gives it."""
    source = _DIRECTIVE.sub(_standard_directive, text.expandtabs())
    return "".join(_html(publish_doctree(source, settings_overrides=_SETTINGS), 0))


def _standard_directive(found: re.Match[str]) -> str:
    """docutils drops a directive that it does not know, with all the text in it."""
    indent, name, argument = found["indent"], found["name"].lower(), found["argument"] or ""
    if name in _CODE:
        return f"{indent}.. code::\n"
    if name in _UNSEEN:
        return f"{indent}.. comment"
    if name.startswith(("version", "deprecated")):
        argument = f"{name.removeprefix('version').capitalize()} in version {argument}"
    return f"{indent}.. container::\n\n{indent}   {'[…]' if name in _ELSEWHERE else argument}"


def _html(node: nodes.Node, depth: int) -> Iterator[str]:
    if isinstance(node, nodes.problematic):
        yield _role(node.astext())
    elif not isinstance(node, nodes.Element):
        yield escape(node.astext())
    elif isinstance(node, nodes.title) and isinstance(node.parent, nodes.section):
        words = "".join(piece for child in node.children for piece in _html(child, depth))
        # A repeated heading gets a serial number, which would be another in Sphinx's build.
        anchor = next((one for one in node.parent["ids"] if not re.fullmatch(r"id\d+", one)), "")
        if node.next_node(nodes.problematic):  # the role's name is no part of the heading
            anchor = nodes.make_id(unescape(re.sub(r"<[^<>]*>", "", words)))
        yield f'<h{min(depth, 6)} id="{anchor}">{words}</h{min(depth, 6)}>'
    elif not isinstance(node, _UNSEEN_NODES):
        is_item = isinstance(node, nodes.paragraph) and node.parent.tagname in (
            "list_item",
            "entry",
        )
        tag = (
            "a" if "refuri" in node else _TAGS.get(node.tagname, "span") if not is_item else "span"
        )
        yield f'<a href="{escape(node["refuri"])}">' if tag == "a" else f"<{tag}>"
        for child in node.children:
            yield from _html(child, depth + isinstance(node, nodes.section))
        yield f"</{tag}>{' ' * is_item}"


def _role(text: str) -> str:
    """The words of one of Sphinx's cross-references, which docutils does not know."""
    if not (role := _ROLE.fullmatch(text)):
        return escape(text)
    words = escape(" ".join(role["words"].split()))
    if role["name"] in ("ref", "doc"):
        return f"<a>{words}</a>"
    return words if role["target"] or role["name"] == "term" else f"<code>{words}</code>"
