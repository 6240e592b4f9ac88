"""Whether what fixed one thread is likely to fix another that has the same error.

Mostly it is not: one line has many causes, and a fix is written for one asker.
"""

import re

from knownfix.extract.quotation import as_blocks
from knownfix.model.answer import Result
from knownfix.model.fix import Fix

# A reply goes out in the project's name, so it needs more than a result that is merely offered.
_LEAST_CHANCE = 0.7
# A shorter message, such as "expected expression", has too many causes.
_FEWEST_WORDS = 5
# More prose than this is a discussion of the other asker's case.
_LONGEST_ADVICE = 400
# A question, a mention or "see #12" is a step in somebody else's conversation.
_CONVERSATION = re.compile(r"\w\s?[?\uff1f](?!\w)|(?<![\w/])@\w|(?<!\w)#\d")


def carries_over(result: Result, fix: Fix) -> bool:
    # A signature may add frames to a message, and a line may add a path.
    words = min(len(result.signature.split()), len(result.line.split()))
    is_main_error_there = fix.signatures[:1] == (result.signature,)
    if result.chance < _LEAST_CHANCE or words < _FEWEST_WORDS or not is_main_error_there:
        return False
    prose = "\n\n".join(block.text for block in as_blocks(fix.text) if block.kind != "code")
    if fix.evidence == "merged":
        # Someone who may have the change already is more likely reporting a new bug.
        return result.release == "upgrade"
    return len(prose) <= _LONGEST_ADVICE and not _CONVERSATION.search(prose)
