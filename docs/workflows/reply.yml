# A new issue gets a reply when one of your notes answers it. Nothing else is posted.
name: Reply
on:
  issues:
    types: [opened]
  # A run that an issue starts can read the cache, but not write it. This run fills it.
  push:
    branches: [main]

permissions:
  issues: write

jobs:
  reply:
    runs-on: ubuntu-latest
    steps:
      - id: knownfix
        uses: your-org/knownfix@main
        with:
          sites: https://fixes.example.org

      - if: steps.knownfix.outputs.reply
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUE: ${{ github.event.issue.html_url }}
          REPLY: ${{ steps.knownfix.outputs.reply }} # as data: never put it in the script
        run: gh issue comment "$ISSUE" --body "$REPLY"
