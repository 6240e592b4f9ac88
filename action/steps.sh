#!/usr/bin/env bash
# The steps of action.yml. Text from an issue or a thread only ever passes through files.
set -euo pipefail

home=$RUNNER_TEMP/knownfix
export XDG_DATA_HOME=$home/data PATH=$home/venv/bin:$PATH
# The job's own settings and modules, such as a json.py in its folder, are not for us.
unset KNOWNFIX_DB PYTHONPATH PYTHONHOME
export PYTHONSAFEPATH=1
# In a container or on a self-hosted runner, setup-python's builds do not find their own library.
if [[ -n ${PYTHON:-} ]]; then
    export LD_LIBRARY_PATH=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi

give_up() {
    echo "::warning::knownfix $1"
    exit 1
}

# The job's own Python will do where setup-python has no build that starts, as on Alpine.
usable_python() {
    for python in "${PYTHON:-}" python3; do
        if [[ -n $python ]] && "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "$python"
            return
        fi
    done
    return 1
}

digest() {
    python -c 'import hashlib, sys; print(hashlib.file_digest(sys.stdin.buffer, "md5").hexdigest())'
}

cache_prefix() {
    echo "knownfix-$({ knownfix --version; echo "$SITES"; } | digest)-"
}

install() {
    if [[ ! -x $home/venv/bin/knownfix ]]; then
        python=$(usable_python) ||
            give_up "found no Python 3.11 or later that starts. Install one in the job's container."
        "$python" -m venv "$home/venv" ||
            give_up "could not make a virtual environment. On Debian, install python3-venv."
        "$home/venv/bin/python" -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH" ||
            give_up "could not be installed. The log of this step has the reason."
    fi
    echo "cache-prefix=$(cache_prefix)" >>"$GITHUB_OUTPUT"
}

pull() {
    set -f # an address is no pattern
    for site in $SITES; do
        knownfix pull -- "$site" || echo "::warning::knownfix could not pull a site."
    done
    contents=$(find "$XDG_DATA_HOME" -name '*.db' -exec cat {} + | digest)
    echo "cache-key=$(cache_prefix)$contents" >>"$GITHUB_OUTPUT"
}

# Exit code 1 only means that the error is unknown.
look_up() {
    knownfix similar --limit 3 "$@" || (($? == 1))
}

field() {
    python -c 'import json, sys
value = json.load(sys.stdin.buffer)
for key in sys.argv[1:]:
    value = value and value[int(key) if key.isdigit() else key]
sys.stdout.buffer.write((value or "").encode(errors="replace") + b"\n")' "$@"
}

output() {
    cat >text.md
    end=$(digest <text.md) # a line that the text cannot hold
    { echo "$1<<$end"; cat text.md; echo "$end"; } >>"$GITHUB_OUTPUT"
}

# Only a maintainer's own words are posted unread. If this repository is one of the sources,
# the notes for the others are left out.
reply_from_note() {
    asked=(--file asked.txt --source "${GITHUB_REPOSITORY:-}")
    look_up "${asked[@]}" --json >answer.json 2>/dev/null || {
        asked=(--file asked.txt)
        look_up "${asked[@]}" --json >answer.json
    }
    if [[ $(field advice 0 evidence <answer.json) == note ]]; then
        look_up "${asked[@]}" --format reply
    fi
    rm answer.json
}

answer() {
    # With nothing pulled, knownfix would answer from its examples.
    [[ -n $(find "$XDG_DATA_HOME" -name '*.db') ]]
    if [[ -n $LOG ]]; then
        cp -- "$LOG" "$home/asked.txt"
    else
        { field issue title <"$GITHUB_EVENT_PATH" && field issue body <"$GITHUB_EVENT_PATH"; } >"$home/asked.txt"
    fi
    cd "$home" # away from any index/ of the job's own
    echo "verdict=$(look_up --file asked.txt --json | field verdict)" >>"$GITHUB_OUTPUT"
    if [[ -n $LOG ]]; then
        look_up --file asked.txt --format markdown >>"$GITHUB_STEP_SUMMARY"
    else
        look_up --file asked.txt --format reply | output draft
        reply_from_note | output reply
    fi
    rm asked.txt
}

"$1"
