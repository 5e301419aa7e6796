#!/usr/bin/env bash
# Builds the operator of an earlier commit, for a benchmark to compare with.
#
#   build-commit.sh COMMIT DIR    makes DIR/operator, and DIR/crd with that commit's CRDs
set -euo pipefail

commit=${1:?a commit is needed}
out=$(realpath -m "${2:?a directory is needed}")
cd "$(dirname "$0")/.."

if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
  echo "commit $commit is not in this checkout's history: use a full clone, or run 'git fetch --unshallow'" >&2
  exit 1
fi

tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
git archive "$commit" | tar -x -C "$tree"

mkdir -p "$out/crd"
cp "$tree"/config/crd/*.yaml "$out/crd"
CGO_ENABLED=0 go build -C "$tree" -ldflags '-s -w' -o "$out/operator" ./cmd/operator
