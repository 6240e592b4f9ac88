"""Every known shape of error. The first rule that fits a line has it."""

from knownfix.extract.errors.rules import (
    builds,
    checkers,
    compilers,
    crashes,
    fallback,
    headings,
    languages,
    packages,
    reports,
    runners,
    summaries,
    systems,
)

RULES = (
    *headings.RULES,
    *summaries.RULES,
    *systems.GPU_RULES,
    *compilers.LOADER_RULES,
    *crashes.RULES,
    *runners.RULES,
    *languages.RULES,
    *builds.RULES,
    *packages.RULES,
    *checkers.RULES,
    *compilers.RULES,
    *systems.RULES,
    *reports.RULES,
    *fallback.RULES,
)
