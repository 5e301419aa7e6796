#!/usr/bin/env bash
# Builds everything that a release publishes into dist/. `make release` gives it its settings.
#
#   VERSION=1.2.3 IMAGE=registry/name LDFLAGS=... release.sh
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$(hack/toolset.sh helm):$(hack/toolset.sh sbom):$PATH
work=bin/release
rm -rf dist "$work"
mkdir -p dist "$work"

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
  os=${platform%/*} arch=${platform#*/}
  dir=$work/$os-$arch
  echo "==> $platform"
  GOOS=$os GOARCH=$arch CGO_ENABLED=0 go build -trimpath -ldflags "$LDFLAGS" -o "$dir/" ./cmd/{operator,apiserver,kubectl-ray}
  if [ "$os" = linux ]; then
    # The recorder is large, so it is left out of the archive that krew downloads.
    GOOS=$os GOARCH=$arch CGO_ENABLED=0 go build -trimpath -ldflags "$LDFLAGS" -o "$dir/" ./cmd/recorder
    GOARCH=$arch hack/image.sh "$dir" "dist/heliostat-image_${VERSION}_$arch.tar" "$IMAGE:$VERSION"
  fi
  cp LICENSE "$dir"
  tar -C "$dir" --exclude=./recorder --sort=name --owner=0 --group=0 --mtime=@0 -cf - . | gzip -n >"dist/heliostat_${VERSION}_${os}_$arch.tar.gz"
done

echo "==> The Python client, charts, manifests, SBOM and checksums"
cp -r clients/python "$work"
sed -i "s/^version = .*/version = \"$VERSION\"/" "$work/python/pyproject.toml"
"$(hack/toolset.sh python)/pip" wheel --quiet --no-deps --no-index --no-build-isolation --wheel-dir dist "$work/python"
cp -r charts "$work"
sed -i "s|^heliostatImage: .*|heliostatImage: $IMAGE|" "$work/charts/heliostat-operator/values.yaml"
helm package "$work"/charts/* --version "$VERSION" --app-version "$VERSION" --destination dist >/dev/null
hack/manifest.sh --set "image.repository=$IMAGE,image.tag=$VERSION" >dist/install.yaml
cp hack/krew.yaml dist/ray.yaml
sed -i "s/VERSION/$VERSION/g" dist/ray.yaml
for archive in dist/*.tar.gz; do
  platform=${archive#dist/heliostat_"$VERSION"_}
  sed -i "s/SHA256_${platform%.tar.gz}/$(sha256sum "$archive" | cut -d' ' -f1)/" dist/ray.yaml
done
SYFT_CHECK_FOR_APP_UPDATE=false syft scan --quiet "dir:$work" --source-name heliostat --source-version "$VERSION" \
  --output "spdx-json=dist/heliostat_$VERSION.spdx.json"
(cd dist && sha256sum -- * >"../$work/checksums.txt" && mv "../$work/checksums.txt" .)
