# shellcheck shell=bash disable=SC2154
# The lab's packages and images. Sourced by lab.sh.

CONDA=/home/ray/anaconda3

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

# Every Ray image starts from a copy of this tree.
build_base_system() {
  local root=$LAB/basefs.partial
  bootstrap_system "$root"
  chroot "$root" useradd -m -o -u 1000 -g 100 -s /bin/bash ray
  echo "export PATH=$CONDA/bin:\$PATH" >"$root/etc/profile.d/conda.sh"
  rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/* "$root/etc/apt/sources.list"
  mv "$root" "$LAB/basefs"
}

# An old Ray does not work with today's release of every library that it uses.
libraries_for() { # VERSION
  case $1 in
    2.3[0-9].*) echo "click<8.2 setuptools<80" ;;
    2.5[0-2].*) echo "click<8.3" ;;
  esac
}

build_ray_image() { # VERSION NAME TAG...: NAME ends the names of the tree and the archive
  local version=$1 root=$LAB/rayfs$2 archive=$LAB/images/ray$2.tar libraries
  shift 2
  [ ! -f "$archive" ] || return 0
  say "building the Ray $version image (a few minutes, once)"
  [ -d "$LAB/basefs" ] || build_base_system
  rm -rf "$root"
  cp -a "$LAB/basefs" "$root"

  read -ra libraries <<<"$(libraries_for "$version")"
  # Serve's code is in ray-default, and needs only these extras.
  quietly micromamba create -y -q -p "$root$CONDA" --relocate-prefix "$CONDA" --always-copy -c conda-forge \
    python=3.11 "ray-default=$version" fastapi uvicorn starlette watchfiles pyopenssl cryptography "${libraries[@]}"
  # Without byte code every Python start in every pod compiles Ray again.
  chroot "$root" "$CONDA/bin/python" -m compileall -q -j0 "$CONDA/lib/python3.11" >/dev/null 2>&1 || true
  chown -R 1000:100 "$root/home/ray"
  "$HERE/../pack-image.sh" "$root" "$archive" \
    '{"User":"1000","WorkingDir":"/home/ray","Cmd":["/bin/bash"],"Env":["HOME=/home/ray","LANG=C.UTF-8","RAY_USAGE_STATS_ENABLED=0","PATH='$CONDA'/bin:/usr/local/bin:/usr/bin:/bin"]}' \
    "$@"
}

build_default_ray_image() {
  local version tags=()
  for version in $RAY_VERSION $RAY_ALIASES; do tags+=("docker.io/rayproject/ray:$version"); done
  build_ray_image "$RAY_VERSION" "" "${tags[@]}" docker.io/library/redis:7.4 docker.io/library/redis:7.4.0
}

add_ray_versions() { # VERSION...
  local version
  for version in "$@"; do
    [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "$version is not a version of Ray: write it as in 2.52.1"
    [ "$version" != "$RAY_VERSION" ] || continue
    build_ray_image "$version" "-$version" "docker.io/rayproject/ray:$version"
  done
  if [ -S "$STATE/containerd.sock" ]; then import_images; on_further_nodes import_images; fi
}

import_images() {
  local image stamp
  for image in "$LAB"/images/*.tar; do
    stamp=$LAB/containerd-$NS/imported-${image##*/}
    [ "$image" -ot "$stamp" ] && continue
    say "importing ${image##*/}"
    ctr_ images import "$image" >/dev/null
    touch "$stamp"
  done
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
  build_default_ray_image
}
