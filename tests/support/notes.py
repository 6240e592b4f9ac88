"""Notes, for tests that care about what they do."""

import json

UNREGISTERED = "A '*' is not a registered object"
ADVICE = "Enable its module in your Makefile, then build again."


def note_text(*errors, body=ADVICE, **settings):
    settings = {
        "title": "An object is not registered",
        "errors": errors or [UNREGISTERED],
    } | settings
    lines = (f"{key}: {json.dumps(value)}" for key, value in settings.items())
    return "---\n{}\n---\n{}\n".format("\n".join(lines), body)


def write_note(path, *errors, **details):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(note_text(*errors, **details), encoding="utf-8")
    return path
