"""Every known format of error. The first rule that fits a line wins."""

from knownfix.extract.errors.rules import (
    builds,
    checks,
    compilers,
    crashes,
    general,
    languages,
    summaries,
    systems,
)

RULES = (
    *general.HEADING_RULES,
    *summaries.RULES,
    *systems.GPU_RULES,
    *compilers.LOADER_RULES,
    *crashes.RULES,
    *checks.TEST_RULES,
    *languages.RULES,
    *builds.RULES,
    *builds.PACKAGE_RULES,
    *checks.CHECKER_RULES,
    *compilers.RULES,
    *systems.RULES,
    *general.PHRASE_RULES,
    *general.LABEL_RULES,
)
