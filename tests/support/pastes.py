"""The errors of a paste, as a user of the Python interface gets them."""

import atexit
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from knownfix import KnowledgeBase


def find_errors(text):
    return list(_empty_knowledge_base().similar(text).errors)


@cache
def _empty_knowledge_base():
    resources = ExitStack()
    atexit.register(resources.close)
    folder = resources.enter_context(TemporaryDirectory())
    return resources.enter_context(KnowledgeBase(Path(folder, "empty.db"), create=True))
