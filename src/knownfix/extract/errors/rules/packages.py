"""Package managers."""

from knownfix.extract.errors.rule import LABELLED, Rule

RULES = (
    Rule(
        "pip",
        "satisfies",
        r"ERROR: Could not find a version that satisfies the requirement \S+",
        signature="{head}",
    ),
    Rule(
        "pip",
        "error+install resolutionimpossible error+package externally",
        r"ERROR: (?=Cannot install|ResolutionImpossible|Could not install|Package ')"
        r"|error: externally-managed",
    ),
    Rule(
        "npm",
        "npm+err npm+error",
        r"^npm (?:ERR!|error) (?=(?P<code>E[A-Z]{4,}|[45]\d\d) \w|notarget No|[Mm]issing script"
        r"|enoent ENOENT|network request"
        r"|[Cc]ould not|Cannot|Unexpected|Invalid|Unsupported|request to"
        r"|\w+ check failed|cb\(\) never|`npm ci`|peer dep missing)"
        r"(?!404 (?:You|Note|tarball|It was))",
        weight=LABELLED + 1,
        signature="npm error {rest}",
    ),
    Rule(
        "cargo",
        "error+failed error+matching error+linker",
        r"^error: (?=failed to (?:select|parse manifest|load|get|download)|no matching package"
        r"|linker `)",
    ),
    Rule("apt", "e", r"^E: (?=[A-Z]\w+ )", weight=LABELLED + 1),
    Rule(
        "apt",
        "dpkg depends",
        r"^dpkg: error |(?<=\S : )Depends: .* but ",
        weight=LABELLED + 1,
        below=True,
    ),
    Rule(
        "pip",
        "solution solving+version resolvepackage+exception",
        r"^(?=Because .*version solving failed|\W+No solution found when resolving)"
        r"|^ResolvePackageNotFound:",
        below=True,
    ),
    Rule(
        "npm",
        "error+engine error+occurred error+couldn lockfile pnpm+err",
        r"^error (?:\S+@\S+ (?=The engine)|An unexpected error occurred: |(?=Couldn't|Your lock))"
        r"|^(?=(?P<code>ERR_PNPM_\w+))",
        signature="{rest}",
    ),
    Rule(
        "bundler",
        "gem+find sources+find gemfile+ruby requires+ruby",
        r"^(?=Could not find (?:gem '|\S+ in any of the sources|a valid gem)|Your Ruby version is "
        r"|Bundler could not find compatible|\S+ requires [Rr]uby version )",
    ),
    Rule(
        "composer",
        "requires+php requires+satisfiable requires+found requested+package conclusion",
        r"^- (?=.* requires .* -> |(?:Root composer\.json|\S+ \S+) requires .*, (?:it|found) "
        r"|The requested (?:package|PHP extension) |Conclusion: )",
        signature="{rest}",
    ),
    Rule(
        "cpan",
        "distribution+couldn installing+failed bailing",
        r"^! (?=Couldn't find module|Installing .*failed|Bailing out)",
        weight=LABELLED + 1,
        signature="{rest}",
    ),
    Rule(
        "haskell",
        "cabal+dependencies dependencies+for",
        r"^(?:Error: )?cabal(?:\.exe)?: (?=Could not resolve dep|Encountered missing)"
        r"|^(?=In the dependencies for \S+:$)",
        signature="{rest}",
    ),
    Rule(
        "go",
        "go+import go+package go+module go+revision go+get unrecognized+import",
        r"^(?:go(?: get)?|package \S+|can't load package): (?!\S+\.go:)"
        r"(?=.{0,300}?(?:unrecognized import"
        r"|cannot find|unknown revision|no matching versions|updates to go\.mod|invalid version))",
        signature="{rest}",
    ),
    Rule(
        "cocoapods",
        "unable+specification cocoapods+could podfile validation+pass",
        r"^\[!\] (?=Unable to|CocoaPods could not|Invalid|No `Podfile|.* did not pass validation)",
        signature="{rest}",
    ),
    Rule("r", "error+available", r"^ERROR: (?=dependenc(?:y|ies) .* not available for)"),
)
