name: CI

on:
  pull_request:
  push:
    branches: [main]
  # Advisories appear without a commit.
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup default 1.95
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/argo-lab
            ~/.cargo/registry
            target
          key: test-${{ hashFiles('Cargo.lock', 'tests/lab/lab', '.ci/requirements.txt') }}
      - run: .ci/run

  # The release build is too slow for .ci/run, and only it shows a binary that has outgrown the limit.
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup default 1.95
      - run: krew/package.py

  advisories:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup default 1.95
      - run: |
          "$(tests/lab/lab tool cargo-deny=0.19.0)/cargo-deny" --locked check advisories
