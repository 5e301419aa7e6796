#!/usr/bin/env bash
# Prints the operator as one plain manifest. Arguments go to `helm template`.
set -euo pipefail
cd "$(dirname "$0")/.."

printf '# Generated from charts/heliostat-operator.\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: heliostat\n'
"$(hack/toolset.sh helm)/helm" template heliostat charts/heliostat-operator --namespace heliostat "$@" |
  grep -vE '^# Source: |^ +(helm.sh/chart|app.kubernetes.io/managed-by): '
