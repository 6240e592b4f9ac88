"""Answering a GraphQL query from plain dicts, with only the fields that it asks for."""

from graphql import FieldNode, FragmentSpreadNode, parse, value_from_ast_untyped

UNIONS = {"IssueTimelineItems"}


class Connection(list):
    """A list that is given out a page at a time."""

    def page(self, first, after=None, **_):
        assert 1 <= first <= 100
        start = int(after or 0)
        return {
            "nodes": self[start : start + first],
            "totalCount": len(self),
            "pageInfo": {"hasNextPage": start + first < len(self), "endCursor": str(start + first)},
        }


def execute(query, variables, root):
    """A value under `root` may be a function of the field's arguments."""
    operation, *fragments = parse(query).definitions
    fragments = {fragment.name.value: fragment for fragment in fragments}

    def select(value, selection_set):
        if isinstance(value, list):
            return [select(item, selection_set) for item in value]
        if value is None or selection_set is None:
            return value
        result = {}
        for node in selection_set.selections:
            if isinstance(node, FieldNode):
                result[node.name.value] = select(resolve(value, node), node.selection_set)
                continue
            fragment = fragments[node.name.value] if isinstance(node, FragmentSpreadNode) else node
            kind = fragment.type_condition.name.value
            if kind in UNIONS or value.get("__typename", kind) == kind:
                result |= select(value, fragment.selection_set)
        return result

    def resolve(parent, field):
        given = field.arguments or ()
        arguments = {a.name.value: value_from_ast_untyped(a.value, variables) for a in given}
        value = parent.get(field.name.value)
        value = value(**arguments) if callable(value) else value
        return value.page(**arguments) if isinstance(value, Connection) else value

    return select(root, operation.selection_set)
