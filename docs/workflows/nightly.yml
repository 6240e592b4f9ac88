# Each night, fetch what changed in the sources of corpus/sources.toml, follow corpus/notes/ and
# corpus/decisions.txt, and publish on GitHub Pages: an FAQ, and the database for `knownfix pull`
# and the action.
name: Publish known fixes
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      force:
        description: Publish even if most threads have gone
        type: boolean

concurrency: knownfix

defaults:
  run:
    shell: bash # which sets pipefail

jobs:
  publish:
    runs-on: ubuntu-latest
    environment: github-pages
    permissions:
      contents: read
      discussions: read
      issues: read
      pull-requests: read
      pages: write
      id-token: write
    steps:
      - uses: actions/checkout@v6

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - run: pip install git+https://github.com/your-org/knownfix

      - id: pages
        uses: actions/configure-pages@v6

      # Pull requests can read a cache, so `sync --public` leaves no private or hidden text in it.
      - uses: actions/cache/restore@v6
        with:
          path: index
          key: knownfix-public-

      # A job is killed after 6 hours, so a long sync stops early, and the next night carries on.
      # What was fetched is still published when one item fails. The last step reports it.
      - id: sync
        continue-on-error: true
        timeout-minutes: 300
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          timeout --foreground --signal=INT 270m knownfix sync --public && code=0 || code=$?
          case $code in 0 | 2 | 124) echo ended=true >> "$GITHUB_OUTPUT" ;; esac
          ((code == 0 || code == 124))

      # A sync that was killed or crashed may not have erased that text, so it is not cached.
      - if: steps.sync.outputs.ended
        uses: actions/cache/save@v6
        with:
          path: index
          key: knownfix-public-${{ github.run_id }}-${{ github.run_attempt }}

      # With the site's address, it writes the FAQ, and refuses a database that has lost most threads.
      - name: Publish
        env:
          SITE: ${{ steps.pages.outputs.base_url }}
          FORCE: ${{ inputs.force && '--force' || '' }}
        run: |
          knownfix publish site --url "$SITE" ${FORCE:+"$FORCE"}
          rm -f site/knownfix.db # Pages holds 1 GB, and `pull` takes the compressed copy

      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

      - uses: actions/deploy-pages@v5

      - if: steps.sync.outcome == 'failure'
        run: knownfix status; exit 1

  # GitHub disables a schedule after 60 days without a commit, unless it is enabled again.
  stay-enabled:
    runs-on: ubuntu-latest
    permissions:
      actions: write
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          file=${GITHUB_WORKFLOW_REF%%@*}
          gh api --method PUT "repos/$GITHUB_REPOSITORY/actions/workflows/${file##*/}/enable"
