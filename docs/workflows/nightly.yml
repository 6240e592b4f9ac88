# Each night, fetch what changed in the sources of corpus/sources.toml, read corpus/notes/, and
# publish on GitHub Pages, where `knownfix pull` and the action can get it.
name: Publish known fixes
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

concurrency: knownfix

permissions:
  contents: read
  discussions: read
  issues: read
  pull-requests: read
  pages: write
  id-token: write

jobs:
  publish:
    runs-on: ubuntu-latest
    environment: github-pages
    steps:
      - uses: actions/checkout@v4

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - run: pip install git+https://github.com/your-org/knownfix

      # Pull requests can read this cache too, so follow no private source here.
      - uses: actions/cache/restore@v4
        with:
          path: index
          key: knownfix-index-

      # What was fetched is still published when one item fails. The last step reports it.
      - id: sync
        continue-on-error: true
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: knownfix sync

      - uses: actions/cache/save@v4
        with:
          path: index
          key: knownfix-index-${{ github.run_id }}-${{ github.run_attempt }}

      - run: knownfix publish site

      - uses: actions/upload-pages-artifact@v3
        with:
          path: site

      - uses: actions/deploy-pages@v4

      - if: steps.sync.outcome == 'failure'
        run: knownfix status; exit 1
