#!/usr/bin/env bash
# Builds everything that a release publishes into dist/, and checks it. `make release` gives it its settings.
#
#   VERSION=1.2.3 IMAGE=registry/name LDFLAGS=... [PLATFORMS='linux/amd64 ...'] release.sh
set -euo pipefail
cd "$(dirname "$0")/.."

work=bin/release
export PLATFORMS=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}

refuse() {
  echo "$*" >&2
  exit 2
}

check_settings() {
  # Go, Helm, krew, Python and image tags must all accept the version.
  local number='(0|[1-9][0-9]*)'
  local version="^$number\.$number\.$number(-(alpha|beta|rc|dev)(\.?$number)?)?$"
  [[ ${VERSION:-} =~ $version ]] ||
    refuse "VERSION '${VERSION:-}' is not valid: write 1.2.3 or 1.2.3-rc.1, with no leading v"

  local name='[a-z0-9]+([._-]+[a-z0-9]+)*'
  local image="^($name(:[0-9]+)?/)?$name(/$name)*$"
  [[ ${IMAGE:-} =~ $image ]] ||
    refuse "IMAGE '${IMAGE:-}' is not valid: write registry.example.com/heliostat, in lower case and with no tag"

  for platform in $PLATFORMS; do
    [[ $platform =~ ^[a-z0-9]+/[a-z0-9]+$ ]] || refuse "'$platform' in PLATFORMS is not valid: write linux/amd64"
  done
}

build_platform() {
  local os=${1%/*}
  local arch=${1#*/}
  local dir=$work/$os-$arch
  local programs=(./cmd/{operator,apiserver,kubectl-ray})
  if [ "$os" = linux ]; then
    programs+=(./cmd/recorder)
  fi
  GOOS=$os GOARCH=$arch CGO_ENABLED=0 go build -trimpath -ldflags "$LDFLAGS" -o "$dir/" "${programs[@]}"

  # The recorder is large, so it is left out of the archive that krew downloads.
  cp LICENSE "$dir"
  tar -C "$dir" --owner=0 --group=0 --mtime=@0 --mode=u=rwX,go=rX -cf - LICENSE apiserver kubectl-ray operator |
    gzip -n >"dist/heliostat_${VERSION}_${os}_$arch.tar.gz"

  if [ "$os" = linux ]; then
    GOARCH=$arch hack/image.sh "$dir" "dist/heliostat-image_${VERSION}_$arch.tar" "$IMAGE:$VERSION"
  fi
}

build_wheel() {
  cp -r clients/python "$work"
  cp LICENSE "$work/python"
  # What an earlier build left in the checkout would go into the wheel.
  rm -rf "$work"/python/build "$work"/python/src/*.egg-info
  sed -i "s/^version = .*/version = \"$VERSION\"/" "$work/python/pyproject.toml"
  "$(hack/toolset.sh python)/pip" wheel --quiet --no-deps --no-index --no-build-isolation --wheel-dir dist "$work/python"
}

package_charts() {
  cp -r charts "$work"
  # A template has the default too, so that it can tell whether the user has set another.
  sed -i "s|heliostat\.local/operator|$IMAGE|" "$work"/charts/heliostat-operator/{values.yaml,templates/_names.tpl}
  helm package "$work"/charts/* --version "$VERSION" --app-version "$VERSION" --destination dist >/dev/null
}

write_manifests() {
  hack/manifest.sh --set "heliostatImage=$IMAGE,image.tag=$VERSION" >dist/install.yaml
  cp config/kustomization.yaml dist
}

write_krew_manifest() {
  local template platform os arch sum
  template=$(sed "/^#/d; s/VERSION/$VERSION/g" hack/krew.yaml)
  sed '/platforms:/q' <<<"$template" >dist/ray.yaml

  for platform in $PLATFORMS; do
    os=${platform%/*}
    arch=${platform#*/}
    sum=$(sha256sum "dist/heliostat_${VERSION}_${os}_$arch.tar.gz" | cut -d' ' -f1)
    sed "1,/platforms:/d; s/GOOS/$os/; s/GOARCH/$arch/; s/SHA256/$sum/" <<<"$template" >>dist/ray.yaml
  done
}

write_sbom() {
  SYFT_CHECK_FOR_APP_UPDATE=false syft scan --quiet "dir:$work" --source-name heliostat --source-version "$VERSION" \
    --output "spdx-json=dist/heliostat_$VERSION.spdx.json"
}

write_checksums() {
  (cd dist && sha256sum -- *) >"$work/checksums.txt"
  mv "$work/checksums.txt" dist
}

check_settings
tools=$(hack/toolset.sh helm):$(hack/toolset.sh sbom)
PATH=$tools:$PATH
rm -rf dist "$work"
mkdir -p dist "$work"

for platform in $PLATFORMS; do
  echo "==> $platform"
  build_platform "$platform"
done

echo "==> The Python client, charts, manifests, SBOM and checksums"
build_wheel
package_charts
write_manifests
write_krew_manifest
write_sbom
write_checksums

echo "==> Checking dist/"
hack/check-release.sh
