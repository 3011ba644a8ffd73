name: CI

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    # `.ci/run` installs Debian's Chromium. Ubuntu's package of that name is a stub for a snap.
    container: rust:1-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # Cargo and pip install from this checkout by its git URL, and Cargo cannot fetch from a shallow one.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Trust the checkout, which belongs to the runner's user
        run: git config --global --add safe.directory '*'
      - run: .ci/run
