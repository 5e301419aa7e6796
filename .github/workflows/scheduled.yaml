name: Scheduled checks
on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:
permissions: {}

jobs:
  vulnerabilities:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: {persist-credentials: false}
      # This is the Go that builds releases, since govulncheck checks the standard library too.
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with: {go-version: "1.26", check-latest: true}
      - run: go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...

  simulation:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: {persist-credentials: false}
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with: {go-version-file: go.mod}
      - run: make simulate
