name: knownfix
description: Show the known fixes for a failed job, or draft a reply to a new issue.

inputs:
  sites:
    description: The addresses of published knownfix sites or folders, separated by spaces or lines.
    required: true
  log:
    description: The failed job's log file. Without it, the issue that started the run is read.
    default: ""

outputs:
  verdict:
    description: "`fixed`, `reported` or `unknown`; empty if the lookup could not be made."
    value: ${{ steps.answer.outputs.verdict }}
  reply:
    description: A reply that may be posted unread, in Markdown; empty unless a maintainer's note answers the issue.
    value: ${{ steps.answer.outputs.reply }}
  draft:
    description: A reply for a person to read first, from a note or from another thread; often empty.
    value: ${{ steps.answer.outputs.draft }}

runs:
  using: composite
  steps:
    - name: Find Python
      id: python
      uses: actions/setup-python@v6
      continue-on-error: true
      with:
        python-version: "3.12"
        update-environment: false # the job keeps its own

    - name: Install knownfix
      id: install
      shell: bash
      continue-on-error: true
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SITES: ${{ inputs.sites }}
      run: bash "$GITHUB_ACTION_PATH/action/steps.sh" install

    # Apart from saving, since actions/cache itself saves nothing in a job that has failed.
    - name: Restore the databases
      id: restore
      if: steps.install.outcome == 'success'
      uses: actions/cache/restore@v6
      continue-on-error: true
      with:
        path: ${{ runner.temp }}/knownfix/data
        key: ${{ steps.install.outputs.cache-prefix }}

    - name: Pull the databases
      id: pull
      if: steps.install.outcome == 'success'
      shell: bash
      continue-on-error: true
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SITES: ${{ inputs.sites }}
      run: bash "$GITHUB_ACTION_PATH/action/steps.sh" pull

    # A run that an issue started may not write to the cache.
    - name: Save the databases
      if: github.event_name != 'issues' && steps.pull.outputs.cache-key && steps.pull.outputs.cache-key != steps.restore.outputs.cache-matched-key
      uses: actions/cache/save@v6
      continue-on-error: true
      with:
        path: ${{ runner.temp }}/knownfix/data
        key: ${{ steps.pull.outputs.cache-key }}

    - name: Look it up
      id: answer
      # With no log and no issue, the run only fills the cache.
      if: steps.install.outcome == 'success' && (inputs.log || github.event.issue)
      shell: bash
      continue-on-error: true
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        LOG: ${{ inputs.log }}
      run: bash "$GITHUB_ACTION_PATH/action/steps.sh" answer
