# The tiers that are too slow for each change. They start real kubelets, and so need a runner of
# your own: a Debian 12 machine, as root, with micromamba and the label pgsteady.
name: Long tests

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: long-tests

jobs:
  long:
    runs-on: [self-hosted, pgsteady]
    timeout-minutes: 420
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The upgrade test builds the released commit.
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      # Each run takes 20 seeds that no earlier one has.
      - run: SEED=$((GITHUB_RUN_NUMBER * 20 + 1)) bash .ci/run long
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: faults
          path: bin/faults
