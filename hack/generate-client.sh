#!/usr/bin/env bash
# Writes the generated parts of pkg/client. `make generate` runs it, after it has built the generators and the CRDs.
set -euo pipefail
cd "$(dirname "$0")/.."

root=$PWD
module=$(go list -m)
client=$module/pkg/client
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# replace OLD NEW PATH... edits every Go file under the paths.
replace() {
  find "${@:3}" -name '*.go' -exec perl -pi -e 'BEGIN { ($old, $new) = splice @ARGV, 0, 2 } s/\Q$old\E/$new/g' "$1" "$2" {} +
}

# The generators take a group's name from its directory, so they read a copy of the API that has one for each group.
mkdir -p "$stage"/api/{ray,heliostat}
cp go.mod go.sum "$stage"
cp -R api/internal "$stage/api"
cp -R api/v1 "$stage/api/ray"
cp -R api/v1alpha1 "$stage/api/heliostat"
replace "$module/api/v1\"" "$module/api/ray/v1\"" "$stage/api"
go run ./hack/clientschema "$module/api" config/crd/ray.io_*.yaml config/crd/heliostat.ray.io_*.yaml >"$stage/openapi.json"

cd "$stage"
packages=("$module/api/ray/v1" "$module/api/heliostat/v1alpha1")
"$root/bin/applyconfiguration-gen" --output-dir out/applyconfiguration --output-pkg "$client/applyconfiguration" \
  --external-applyconfigurations k8s.io/api/core/v1.PodTemplateSpec:k8s.io/client-go/applyconfigurations/core/v1 \
  --openapi-schema openapi.json "${packages[@]}"
"$root/bin/client-gen" --output-dir out/clientset --output-pkg "$client/clientset" --clientset-name versioned \
  --apply-configuration-package "$client/applyconfiguration" --input-base "$module/api" --input ray/v1,heliostat/v1alpha1
"$root/bin/lister-gen" --output-dir out/listers --output-pkg "$client/listers" "${packages[@]}"
"$root/bin/informer-gen" --output-dir out/informers --output-pkg "$client/informers" \
  --versioned-clientset-package "$client/clientset/versioned" --listers-package "$client/listers" "${packages[@]}"

# The output must name the real API packages, in its imports and in its schema.
replace "$module/api/ray/" "$module/api/" out
replace "$module/api/heliostat/" "$module/api/" out
replace .api.ray.v1. .api.v1. out
replace .api.heliostat.v1alpha1. .api.v1alpha1. out

# These wrappers of client-go report an object that cannot be decoded.
replace '"k8s.io/client-go/gentype"' "\"$client/internal/gentype\"" out
replace '"k8s.io/client-go/listers"' "\"$client/internal/listers\"" out

# The fake of client-go has no scale subresource, and panics on GetScale.
fake=out/clientset/versioned/fake/clientset_generated.go
replace 'testing.ObjectReaction(' 'fakescale.ObjectReaction(' $fake
replace 'import (' "import ("$'\n'"\"$client/internal/fakescale\"" $fake

gofmt -w out
for part in applyconfiguration clientset informers listers; do
  rm -rf "$root/pkg/client/$part"
  mv "out/$part" "$root/pkg/client/"
done
