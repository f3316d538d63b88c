# For a fork on GitHub. This workflow has never been run, and neither have the tests on a real
# Windows or on macOS: expect faults in the first runs.
name: Checks
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {system: ubuntu-24.04, python: "3.11"}
          - system: macos-15
            python: "3.13"
            browser: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
          - system: windows-2025
            python: "3.11"
            browser: C:\Program Files\Google\Chrome\Application\chrome.exe
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      CHROMIUM: ${{ matrix.browser }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - if: runner.os != 'Windows'
        run: scripts/check
      - if: runner.os == 'Windows'
        shell: pwsh
        run: scripts/check.ps1
