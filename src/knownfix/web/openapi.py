"""The JSON routes, described in OpenAPI. The answer's schema comes from the types themselves."""

from functools import cache
from importlib.metadata import version

from datasette import Request, Response

from knownfix.knowledge_base import DEFAULT_LIMIT
from knownfix.model.answer import Answer, Json, Verdict
from knownfix.web.question import MOST_MEGABYTES, MOST_RESULTS
from knownfix.web.site import Site

_TEXT = {"type": "string"}
_FIELDS: dict[str, Json] = {
    "text": _TEXT | {"description": "The error, the log or a few words."},
    "limit": {
        "type": "integer",
        "minimum": 1,
        "maximum": MOST_RESULTS,
        "default": DEFAULT_LIMIT,
        "description": "How many threads.",
    },
    "source": _TEXT | {"description": "Only this forum, repository or list."},
    "fixed": {"type": "boolean", "description": "Only threads with a known fix."},
    "after": _TEXT | {"description": "Only threads opened on or after this date."},
    "before": _TEXT | {"description": "Only threads opened before this date."},
    "have": {"type": "array", "items": _TEXT, "description": "Your versions, as NAME=VERSION."},
    "error": _TEXT | {"description": "The signature of the one error of the text to search for."},
}
_FAILURES = {
    "400": "A field is missing or wrong, or the body is not a JSON object.",
    "403": "The visitor may not see this site.",
    "413": f"The body is over {MOST_MEGABYTES} MB.",
    "500": "A bug in knownfix.",
    "503": "The database cannot be read.",
}


async def openapi_json(site: Site, request: Request) -> Response:
    return Response.json(
        {
            "openapi": "3.1.0",
            "info": {"title": site.title, "version": version("knownfix")},
            "servers": [{"url": site.datasette.urls.instance().rstrip("/") or "/"}],
            "paths": {"/-/similar.json": _lookups(), "/-/thread.json": {"get": _reading()}},
            "components": {"schemas": _schemas()},
        }
    )


def _lookups() -> Json:
    responses = _responses("The verdict, the advice and the threads.", "Answer")
    return {
        "post": {
            "operationId": "findFix",
            "summary": "Find what to do about an error, and the threads that match it.",
            "requestBody": {"required": True, **_holding("Question")},
            "responses": responses,
        },
        "get": {
            "operationId": "findFixByQuery",
            "summary": "The same, for a short text that may be logged.",
            "parameters": [
                {"name": name, "in": "query", "required": name == "text", "schema": schema}
                for name, schema in _FIELDS.items()
            ],
            "responses": responses,
        },
    }


def _reading() -> Json:
    return {
        "operationId": "readThread",
        "summary": "Read one thread, by the `url` of a result.",
        "parameters": [{"name": "url", "in": "query", "required": True, "schema": _TEXT}],
        "responses": _responses("The thread, as `knownfix show --json` prints it.", "Thread"),
    }


def _responses(description: str, schema: str) -> Json:
    failures = {
        status: {"description": cause, **_holding("Failure")} for status, cause in _FAILURES.items()
    }
    return {"200": {"description": description, **_holding(schema)}, **failures}


def _holding(schema: str) -> Json:
    return {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{schema}"}}}}


@cache
def _schemas() -> Json:
    from pydantic import TypeAdapter

    answer = TypeAdapter(Answer).json_schema(ref_template="#/components/schemas/{model}")
    schemas: Json = answer.pop("$defs") | {"Answer": answer}
    # Where the JSON differs from the types' fields.
    answer["properties"] |= {"id": {"type": "null"}, "verdict": TypeAdapter(Verdict).json_schema()}
    for name in ("Fix", "Advice"):
        schemas[name]["properties"]["known"] = {"type": "boolean"}
    del schemas["Error"]["properties"]["context"]
    failure = {"ok": {"const": False}, "error": _TEXT, "status": {"type": "integer"}}
    schemas["Failure"] = {"type": "object", "properties": failure}
    for schema in schemas.values():
        schema["required"] = list(schema["properties"])
    schemas["Thread"] = {"type": "object", "required": ["url", "title", "posts", "errors", "fixes"]}
    return schemas | {"Question": {"type": "object", "properties": _FIELDS, "required": ["text"]}}
