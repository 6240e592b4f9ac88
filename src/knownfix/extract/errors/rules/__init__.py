"""Every known shape of error. The first rule that fits a line has it."""

from knownfix.extract.errors.rules import (
    builds,
    compilers,
    crashes,
    fallback,
    languages,
    runners,
    summaries,
    systems,
)

RULES = (
    *summaries.RULES,
    *systems.GPU_RULES,
    *compilers.LOADER_RULES,
    *crashes.RULES,
    *runners.RULES,
    *languages.RULES,
    *builds.RULES,
    *compilers.RULES,
    *systems.RULES,
    *fallback.RULES,
)
