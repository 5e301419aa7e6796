#!/usr/bin/env bash
# Prints the Role of a team's users as a plain manifest.
set -euo pipefail
cd "$(dirname "$0")/../charts/ray-team/files"

cat <<'END'
# What a user of the plugin, the console or the Python client needs in one namespace.
# Bind it with `kubectl create rolebinding`. Generated from charts/ray-team.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ray-user
rules:
END
sed 's/^/  /' viewer-rules.yaml user-rules.yaml
