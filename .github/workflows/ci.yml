name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the programs that the tests use
        # Ubuntu keeps user namespaces from bubblewrap unless told otherwise. Its Chromium is a
        # Snap, which cannot run in the sandbox, so the runner's own build is used.
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends bubblewrap tesseract-ocr
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test

  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: scripts/paperlathe --version
      - run: .venv/bin/python -m bench.wheels
