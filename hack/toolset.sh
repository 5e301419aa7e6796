#!/usr/bin/env bash
# Installs a set of programs from conda-forge into the user's cache, once, and prints its bin directory.
#
#   toolset.sh apiserver|lint|helm|traefik|prometheus|s3|sbom|publish|python|buf|grpcurl
#   toolset.sh apiserver-1.30     the API server of another Kubernetes
set -euo pipefail

case ${1:-} in
  apiserver) packages=(kubernetes-server=1.34 kubernetes-client=1.34 etcd) ;;
  apiserver-1.[0-9][0-9]) packages=("kubernetes-server=${1#*-}" "kubernetes-client=${1#*-}" etcd) ;;
  lint) packages=(golangci-lint=2.12 shellcheck=0.11 ruff=0.16 mypy=2.3 actionlint=1.7) ;;
  traefik) packages=(traefik=3.7) ;;
  prometheus) packages=(prometheus=2.34) ;;
  s3) packages=(minio-server) ;;
  helm) packages=(kubernetes-helm) ;;
  python) packages=(python=3.11 python-kubernetes=35 pathspec setuptools pip pytest selenium) ;;
  sbom) packages=(syft=1) ;;
  publish) packages=(crane=0.21 cosign=3.0) ;;
  buf) packages=(buf=1.66) ;;
  grpcurl) packages=(grpcurl) ;;
  *) sed -n '2,5s/^# \?//p' "$0" >&2; exit 2 ;;
esac
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/heliostat/$1
if [ "$(cat "$prefix/.packages" 2>/dev/null)" != "${packages[*]}" ]; then
  command -v micromamba >/dev/null || { echo "micromamba is needed to install ${packages[*]}: see https://mamba.readthedocs.io" >&2; exit 1; }
  echo "Installing ${packages[*]} into $prefix" >&2
  rm -rf "$prefix"
  micromamba create -y -q -p "$prefix" -c conda-forge "${packages[@]}" >&2
  echo "${packages[*]}" >"$prefix/.packages"
fi
echo "$prefix/bin"
