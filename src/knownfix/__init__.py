"""Paste an error, get the fix and the evidence for it.

The names here are the whole public interface. The modules behind them may change.
"""

from typing import TYPE_CHECKING

from knownfix.exceptions import DatabaseError, InputError, KnownfixError
from knownfix.model.answer import Advice, Answer, LiveSearch, Result, Searched
from knownfix.model.error import Error
from knownfix.model.fix import Fix

if TYPE_CHECKING:
    from knownfix.knowledge_base import KnowledgeBase

__all__ = [
    "Advice",
    "Answer",
    "DatabaseError",
    "Error",
    "Fix",
    "InputError",
    "KnowledgeBase",
    "KnownfixError",
    "LiveSearch",
    "Result",
    "Searched",
]


def __getattr__(name: str) -> object:
    # On demand, so that the commands that search nothing do not wait for NumPy.
    if name == "KnowledgeBase":
        from knownfix.knowledge_base import KnowledgeBase

        return KnowledgeBase
    raise AttributeError(f"module 'knownfix' has no attribute {name!r}")
