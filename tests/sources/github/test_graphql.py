import os
from pathlib import Path

import pytest
from graphql import TypeInfo, TypeInfoVisitor, Visitor, build_schema, parse, validate, visit

from knownfix.sources.github.graphql import DEFINITIONS, document

QUERIES = [name for name, text in DEFINITIONS.items() if text.startswith("query")]


@pytest.fixture(scope="module")
def schema():
    path = os.environ.get("GITHUB_GRAPHQL_SCHEMA")
    if not path:
        reason = "set GITHUB_GRAPHQL_SCHEMA to schema.graphql of npm's @octokit/graphql-schema"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    # GitHub's schema breaks rules that graphql-core would enforce on it.
    return build_schema(Path(path).read_text("utf-8"), assume_valid=True)


@pytest.mark.parametrize("for_old_server", [False, True])
@pytest.mark.parametrize("query", QUERIES)
def test_a_query_fits_the_published_schema(schema, query, for_old_server):
    assert validate(schema, parse(document(query, for_old_server=for_old_server))) == []


@pytest.mark.parametrize("query", QUERIES)
def test_every_connection_says_how_much_it_wants(schema, query):
    types, unbounded = TypeInfo(schema), []

    class Connections(Visitor):
        def enter_field(self, node, *_):
            given = [argument.name.value for argument in node.arguments or ()]
            if "first" in types.get_field_def().args and "first" not in given:
                unbounded.append(node.name.value)

    visit(parse(document(query)), TypeInfoVisitor(types, Connections()))
    assert unbounded == []
