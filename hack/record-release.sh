#!/usr/bin/env bash
# Records what a release's operator leaves behind, into test/released/testdata/NAME. See test/released/README.md.
#
#   record-release.sh CHECKOUT NAME [SCENARIO-PATTERN]
set -euo pipefail

[ $# -ge 2 ] || { sed -n '2,4s/^# \?//p' "$0" >&2; exit 2; }
checkout=$(realpath "$1")
cd "$(dirname "$0")/.."

built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
go build -C "$checkout" -o "$built/operator" ./cmd/operator

KUBEBUILDER_ASSETS=${KUBEBUILDER_ASSETS:-$(hack/toolset.sh apiserver)} \
  go test ./test/released -count 1 -parallel 6 -timeout 20m -run "^TestRecord\$/${3:-.}" \
  -operator "$built/operator" -checkout "$checkout" -out "testdata/$2"
