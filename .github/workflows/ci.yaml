name: CI
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions: {}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: {persist-credentials: false}
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with: {go-version-file: go.mod}
      - uses: ./.github/actions/micromamba
      - run: make verify lint test test-race-unit
      - name: One real-Ray test, which needs root
        run: sudo --preserve-env env "PATH=$PATH" make e2e-smoke
