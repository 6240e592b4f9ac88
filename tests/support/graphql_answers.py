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


def execute(query, variables, root, error_type):
    """A value under `root` may be a function of the field's arguments.

    Where `error_type(parent, field)` names an error, the parent is null, as for a required field.
    """
    operation, fragments = _parts(query)
    errors = []

    def select(value, selection_set, path):
        if isinstance(value, list):
            return [select(item, selection_set, [*path, n]) for n, item in enumerate(value)]
        if value is None or selection_set is None:
            return value
        result = {}
        for field in _fields(selection_set, fragments, value.get("__typename")):
            name = field.name.value
            if kind := error_type(value, name):
                errors.append({"type": kind, "path": [*path, name], "message": "Not served"})
                return None
            result[name] = select(resolve(value, field), field.selection_set, [*path, name])
        return result

    def resolve(parent, field):
        arguments = _arguments(field, variables)
        value = parent.get(field.name.value)
        value = value(**arguments) if callable(value) else value
        return value.page(**arguments) if isinstance(value, Connection) else value

    data = select(root, operation.selection_set, [])
    return {"data": data, "errors": errors} if errors else {"data": data}


def points(query, variables):
    """What GitHub charges: a point for every 100 connections that could be fetched."""
    operation, fragments = _parts(query)

    def connections(selection_set):
        total = 0
        for field in _fields(selection_set, fragments) if selection_set else ():
            arguments = _arguments(field, variables)
            items = arguments.get("first") or len(arguments.get("ids", [None]))
            total += ("first" in arguments) + items * connections(field.selection_set)
        return total

    return max(1, round(connections(operation.selection_set) / 100))


def _parts(query):
    operation, *fragments = parse(query).definitions
    return operation, {fragment.name.value: fragment for fragment in fragments}


def _fields(selection_set, fragments, typename=None):
    for node in selection_set.selections:
        if isinstance(node, FieldNode):
            yield node
            continue
        fragment = fragments[node.name.value] if isinstance(node, FragmentSpreadNode) else node
        kind = fragment.type_condition.name.value
        if kind in UNIONS or typename in (None, kind):
            yield from _fields(fragment.selection_set, fragments, typename)


def _arguments(field, variables):
    return {a.name.value: value_from_ast_untyped(a.value, variables) for a in field.arguments or ()}
