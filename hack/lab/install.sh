# shellcheck shell=bash disable=SC2154
# The lab's packages and images. Sourced by lab.sh.

quietly() { # CMD...: shows the output only on failure
  "$@" >"$LAB/install.log" 2>&1 || { tail -n 20 "$LAB/install.log" >&2; fail "$1 failed; see $LAB/install.log"; }
}

install_system_packages() {
  local pair missing=()
  # By program, not by package: Docker's containerd.io serves as well as Debian's, and conflicts with it.
  for pair in containerd:containerd runc:runc /usr/lib/cni/bridge:containernetworking-plugins iptables:iptables \
    conntrack:conntrack debootstrap:debootstrap ipset:ipset jq:jq ip:iproute2 openssl:openssl pkill:procps; do
    command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing ${missing[*]}"
  quietly apt-get update
  DEBIAN_FRONTEND=noninteractive quietly apt-get install -y "${missing[@]}"
}

build_pause_image() {
  CGO_ENABLED=0 go build -C "$HERE" -buildvcs=false -o "$LAB/pause/pause" ./pause
  "$HERE/../pack-image.sh" "$LAB/pause" "$LAB/images/pause.tar" '{"Entrypoint":["/pause"]}' lab.local/pause:1
}

# The image's base is the host's own release, from the host's own mirror.
bootstrap_system() { # ROOT
  local release mirror components=main
  # shellcheck disable=SC1091
  release=$(. /etc/os-release && echo "${UBUNTU_CODENAME:-$VERSION_CODENAME}")
  if grep -qi ubuntu /etc/os-release; then components=main,universe; fi
  quietly apt-get update
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Created-By: Packages' "Codename: $release" 'Component: main' | sed -n 1p)
  [ -n "$mirror" ] || fail "apt has no source for $release main, which the Ray image is built from"
  rm -rf "$1"
  quietly debootstrap --variant=minbase --components=$components --include=curl,openssl,procps,redis-server "$release" "$1" "$mirror"
}

build_ray_image() {
  local root=$LAB/rayfs conda=/home/ray/anaconda3 version tags=()
  say "building the Ray $RAY_VERSION image (a few minutes, once)"
  bootstrap_system "$root"
  chroot "$root" useradd -m -o -u 1000 -g 100 -s /bin/bash ray
  # Serve's code is in ray-default, and needs only these extras.
  quietly micromamba create -y -q -p "$root$conda" --relocate-prefix "$conda" --always-copy -c conda-forge \
    python=3.11 "ray-default=$RAY_VERSION" fastapi uvicorn starlette watchfiles pyopenssl cryptography
  # Without byte code every Python start in every pod compiles Ray again.
  chroot "$root" "$conda/bin/python" -m compileall -q -j0 "$conda/lib/python3.11" >/dev/null 2>&1 || true
  echo "export PATH=$conda/bin:\$PATH" >"$root/etc/profile.d/conda.sh"
  rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/* "$root/etc/apt/sources.list"
  chown -R 1000:100 "$root/home/ray"
  for version in $RAY_VERSION $RAY_ALIASES; do tags+=("docker.io/rayproject/ray:$version"); done
  "$HERE/../pack-image.sh" "$root" "$LAB/images/ray.tar" \
    '{"User":"1000","WorkingDir":"/home/ray","Cmd":["/bin/bash"],"Env":["HOME=/home/ray","LANG=C.UTF-8","RAY_USAGE_STATS_ENABLED=0","PATH='$conda'/bin:/usr/local/bin:/usr/bin:/bin"]}' \
    "${tags[@]}" docker.io/library/redis:7.4 docker.io/library/redis:7.4.0
}

install() {
  mkdir -p "$LAB/images"
  install_system_packages
  if [ ! -x "$LAB/k8s/bin/kubelet" ]; then
    say "installing Kubernetes 1.34"
    quietly micromamba create -y -q -p "$LAB/k8s" -c conda-forge \
      kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 kubernetes-helm etcd coredns
  fi
  [ -f "$LAB/images/pause.tar" ] || build_pause_image
  [ -f "$LAB/images/ray.tar" ] || build_ray_image
}
