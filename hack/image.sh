#!/usr/bin/env bash
# Packs built Linux binaries as Heliostat's image.
#
#   image.sh BINARY_DIR OUT.tar TAG
set -euo pipefail

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
install -m 755 "$1/operator" "$root/manager"
install -m 755 "$1/apiserver" "$root/apiserver"
install -m 755 "$1/recorder" "$root/recorder"

# The same binaries then give the same digest, whoever packs them and whenever.
export TAR_OPTIONS='--owner=0 --group=0 --mtime=@0'
"$(dirname "$0")/pack-image.sh" "$root" "$2" '{"User":"65532:65532","Entrypoint":["/manager"]}' "$3"
