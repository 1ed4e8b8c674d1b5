name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# The reference data is not distributed with the project. With CI unset, the tests that need it skip.
jobs:
  whole:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: sudo apt-get update && sudo apt-get install --yes strace
      - run: env -u CI make lint docs test test-system

  floors:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: env -u CI make test-core test-oldest

  core:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python -m pip install ./packaging/core --group test
      - run: env -u CI python -m pytest --numprocesses 2 --dist loadfile @packaging/core-tests.txt
