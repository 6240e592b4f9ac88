# Each night, fetch what changed in the sources of corpus/sources.toml, follow corpus/notes/ and
# corpus/decisions.txt, and publish on GitHub Pages, where `knownfix pull` and the action can get it.
#
# Once, give it a key for its cache:  openssl rand -hex 32 | gh secret set KNOWNFIX_CACHE_KEY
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

      # The database holds the posts that you hid, and pull requests can read a cache.
      - uses: actions/cache/restore@v6
        with:
          path: index.enc
          key: knownfix-encrypted-

      - name: Decrypt the database
        env:
          KEY: ${{ secrets.KNOWNFIX_CACHE_KEY }}
        run: |
          if [[ -f index.enc ]] && ! openssl enc -d -aes-256-cbc -pbkdf2 -pass env:KEY -in index.enc | tar -xz; then
            echo "::warning::KNOWNFIX_CACHE_KEY does not open the cache, so everything is fetched again."
            rm -f index/knownfix.db*
          fi
          rm -f index.enc

      # A job is killed after 6 hours, so a long sync stops early, and the next night carries on.
      # What was fetched is still published when one item fails. The last step reports it.
      - id: sync
        continue-on-error: true
        timeout-minutes: 300
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: timeout --foreground --signal=INT 270m knownfix sync --public || (($? == 124))

      - name: Encrypt the database
        id: encrypt
        if: always() && steps.sync.outcome != 'skipped'
        continue-on-error: true
        env:
          KEY: ${{ secrets.KNOWNFIX_CACHE_KEY }}
        run: |
          : "${KEY:?Nothing is cached until you set the secret KNOWNFIX_CACHE_KEY.}"
          tar -c index | gzip -1 | openssl enc -aes-256-cbc -pbkdf2 -pass env:KEY -out index.enc

      - if: always() && steps.encrypt.outcome == 'success'
        uses: actions/cache/save@v6
        with:
          path: index.enc
          key: knownfix-encrypted-${{ github.run_id }}-${{ github.run_attempt }}

      # With the live site's address, it refuses to publish a database that has lost most threads.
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

      - if: steps.sync.outcome == 'failure' || steps.encrypt.outcome == 'failure'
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
