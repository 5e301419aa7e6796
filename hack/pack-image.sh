#!/usr/bin/env bash
# Packs a directory as a one-layer image, in the format of `docker save`, with no container engine.
#
#   pack-image.sh ROOTFS OUT.tar CONFIG_JSON TAG...
set -euo pipefail

rootfs=$1 out=$2 config=$3
shift 3
dir=$(mktemp -d -p "$(dirname "$out")")
trap 'rm -rf "$dir"' EXIT

tar -C "$rootfs" --numeric-owner --sort=name -cf "$dir/layer.tar" .
printf '{"architecture":"%s","os":"linux","config":%s,"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}\n' \
  "$(go env GOARCH)" "$config" "$(sha256sum <"$dir/layer.tar" | cut -d' ' -f1)" >"$dir/config.json"
tags=$(printf '"%s",' "$@")
printf '[{"Config":"config.json","Layers":["layer.tar"],"RepoTags":[%s]}]\n' "${tags%,}" >"$dir/manifest.json"
tar -C "$dir" -cf "$dir/image.tar" config.json layer.tar manifest.json
mv "$dir/image.tar" "$out"
