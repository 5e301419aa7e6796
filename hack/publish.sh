#!/usr/bin/env bash
# Pushes the images and charts that `make release` built, signs them by digest, and signs the checksums.
# It logs in to the registry with Docker's config. Without flags, cosign signs keyless and in Sigstore's public log.
#
#   VERSION=1.2.3 IMAGE=registry/name publish.sh DIST [COSIGN_FLAG...]
set -euo pipefail

if [ $# -eq 0 ] || [ -z "${VERSION:-}" ] || [ -z "${IMAGE:-}" ]; then
  sed -n '2,5s/^# \?//p' "$0" >&2
  exit 2
fi
dist=$1
cosign_flags=(--yes "${@:2}")
architectures=(amd64 arm64)

toolset=$(dirname "$0")/toolset.sh
tools=$("$toolset" publish):$("$toolset" helm)
PATH=$tools:$PATH

image_file() {
  echo "$dist/heliostat-image_${VERSION}_$1.tar"
}

# The charts and manifests name the image that they were built for, so no other name will do.
check_dist() {
  local arch manifest
  (cd "$dist" && sha256sum --check --quiet checksums.txt)
  for arch in "${architectures[@]}"; do
    manifest=$(tar -xOf "$(image_file "$arch")" manifest.json) || true
    if [[ $manifest != *"\"$IMAGE:$VERSION\""* ]]; then
      echo "$dist has no $arch image named $IMAGE:$VERSION: run make release VERSION=$VERSION IMAGE=$IMAGE" >&2
      exit 1
    fi
  done
}

# Each architecture is pushed by digest, so the tag appears only when it has them all.
publish_image() {
  local arch digest index
  local manifests=()
  for arch in "${architectures[@]}"; do
    digest=$(crane digest --tarball "$(image_file "$arch")")
    crane push "$(image_file "$arch")" "$IMAGE@$digest" >/dev/null
    manifests+=(--manifest "$IMAGE@$digest")
  done

  index=$(crane index append --docker-empty-base "${manifests[@]}" --tag "$IMAGE:$VERSION")
  cosign sign "${cosign_flags[@]}" --recursive "$index"
  echo "Published $index"
}

publish_chart() {
  local package=$1
  local name report digest
  name=$(basename "$package" "-$VERSION.tgz")

  # crane and cosign use plain HTTP for a registry on loopback by themselves.
  local flags=()
  if [[ $IMAGE == localhost:* || $IMAGE == 127.0.0.1:* ]]; then
    flags+=(--plain-http)
  fi

  if ! report=$(helm push "${flags[@]}" "$package" "oci://$IMAGE/charts" 2>&1); then
    echo "$report" >&2
    exit 1
  fi
  digest=$(sed -n 's/^Digest: //p' <<<"$report")
  cosign sign "${cosign_flags[@]}" "$IMAGE/charts/$name@${digest:?helm push printed no digest}"
  echo "Published $IMAGE/charts/$name@$digest"
}

check_dist
publish_image
for package in "$dist"/*-"$VERSION".tgz; do
  publish_chart "$package"
done
cosign sign-blob "${cosign_flags[@]}" --bundle "$dist/checksums.txt.sigstore.json" "$dist/checksums.txt" >/dev/null
