#!/usr/bin/env bash
# Checks that the files in dist/ are what their names say. release.sh runs it last.
#
#   VERSION=1.2.3 IMAGE=registry/name PLATFORMS='linux/amd64 ...' check-release.sh
set -euo pipefail
cd "$(dirname "$0")/.."

: "${VERSION:?}" "${IMAGE:?}" "${PLATFORMS:?}"
tools=$(hack/toolset.sh helm):$(hack/toolset.sh python)
PATH=$tools:$PATH
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT

# expect SUBJECT TEXT COMMAND... fails unless the command prints the text.
expect() {
  local subject=$1
  local text=$2
  local printed
  printed=$("${@:3}")
  if [[ $printed != *"$text"* ]]; then
    echo "$subject is wrong: '${*:3}' does not print '$text'" >&2
    exit 1
  fi
}

# check_binaries SUBJECT OS ARCH FILE...
check_binaries() {
  local binary setting
  for binary in "${@:4}"; do
    for setting in "GOOS=$2" "GOARCH=$3" CGO_ENABLED=0; do
      expect "$1" "$setting" go version -m "$binary"
    done
  done
}

check_archive() {
  local os=$1
  local arch=$2
  local archive=dist/heliostat_${VERSION}_${os}_$arch.tar.gz
  tar -C "$unpacked" -xzf "$archive" LICENSE apiserver kubectl-ray operator
  check_binaries "$archive" "$os" "$arch" "$unpacked"/{apiserver,kubectl-ray,operator}

  local sum
  sum=$(sha256sum "$archive" | cut -d' ' -f1)
  expect dist/ray.yaml "sha256: $sum" grep -F -A1 "/v$VERSION/${archive#dist/}" dist/ray.yaml

  if [ "$os/$arch" = "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" ]; then
    expect "$archive" "plugin version: $VERSION" plugin_version
  fi
}

# The missing kubeconfig keeps the plugin from asking a cluster for the operator's version.
plugin_version() {
  "$unpacked/kubectl-ray" version --kubeconfig "$unpacked/missing" 2>/dev/null
}

check_image() {
  local arch=$1
  local image=dist/heliostat-image_${VERSION}_$arch.tar
  expect "$image" "\"architecture\":\"$arch\"" tar -xOf "$image" config.json
  expect "$image" "\"$IMAGE:$VERSION\"" tar -xOf "$image" manifest.json
  tar -xOf "$image" layer.tar | tar -C "$unpacked" -xf - ./apiserver ./manager ./recorder
  check_binaries "$image" linux "$arch" "$unpacked"/{apiserver,manager,recorder}
}

check_charts_and_manifest() {
  local chart package
  for chart in charts/*; do
    package=dist/${chart#charts/}-$VERSION.tgz
    expect "$package" "appVersion: $VERSION" helm show chart "$package"
  done

  package=dist/heliostat-operator-$VERSION.tgz
  expect "$package" "image: \"$IMAGE:$VERSION\"" helm template "$package"
  expect "$package with a mirror" "image: \"mirror.example/ray:$VERSION\"" helm template "$package" --set image.repository=mirror.example/ray
  expect dist/install.yaml "image: \"$IMAGE:$VERSION\"" cat dist/install.yaml
}

check_wheel() {
  # Python spells 1.2.3-rc.1 as 1.2.3rc1.
  local version wheel package
  version=$(python -c 'import sys; from packaging.version import Version; print(Version(sys.argv[1]))' "$VERSION")
  wheel=dist/heliostat-$version-py3-none-any.whl
  for package in clients/python/src/*/__init__.py; do
    expect "$wheel" "${package#clients/python/src/}" python -m zipfile --list "$wheel"
  done
}

for platform in $PLATFORMS; do
  check_archive "${platform%/*}" "${platform#*/}"
  if [ "${platform%/*}" = linux ]; then
    check_image "${platform#*/}"
  fi
done
check_charts_and_manifest
check_wheel
expect "The SBOM" pkg:golang/k8s.io/client-go@ cat "dist/heliostat_$VERSION.spdx.json"
(cd dist && sha256sum --check --quiet checksums.txt)
