# When the tests fail, the job's summary shows the known fixes.
name: Test
on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6

      - shell: bash # which sets pipefail, so that tee does not hide a failure
        run: make test 2>&1 | tee "$RUNNER_TEMP/test.log"

      - if: failure()
        uses: your-org/knownfix@main
        with:
          sites: https://fixes.example.org
          log: ${{ runner.temp }}/test.log
