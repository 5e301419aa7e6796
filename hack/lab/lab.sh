#!/usr/bin/env bash
# A real Kubernetes cluster that runs real Ray pods, made from Debian and
# conda-forge packages alone: no container registry, no Docker engine. Needs root.
# It lives in a network namespace with no way out, so no pod can reach anything else.
#
#   lab.sh check        say which prerequisite is missing, if any
#   lab.sh install      packages and images (once per machine)
#   lab.sh ray VERSION  add the images of more versions of Ray, beside the default one
#   lab.sh up [api]     start, unless it runs, with LAB_NODES nodes (default 1); "api" leaves them out
#   lab.sh load TAR     import an image into the running nodes
#   lab.sh run CMD...   run CMD inside the cluster's network, with its DNS and KUBECONFIG
#   lab.sh drain NODE   cordon a node and evict its pods; the nodes are lab, lab-2, lab-3
#   lab.sh cut NODE     drop all of a node's traffic, while its pods run on
#   lab.sh kill NODE    switch a node off, with no warning to its pods
#   lab.sh stall NODE   freeze a node's kubelet, while its pods run and have their network
#   lab.sh heal NODE    undo all four
#   lab.sh down         stop and forget the cluster's state
# shellcheck disable=SC2034 source-path=SCRIPTDIR
set -euo pipefail

HERE=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
LAB=${LAB:-/var/tmp/heliostat-lab}
NS=${LAB_NETNS:-heliostat}
DOMAIN=${LAB_DOMAIN:-cluster.local}
RAY_VERSION=${RAY_VERSION:-2.54.0}
# Tags that public manifests name; all are aliases of the default image.
RAY_ALIASES=${RAY_ALIASES:-"2.9.0 2.51.0 2.52.0 2.55.0"}
# false lifts CPU throttling: under a limit of 500m, Ray's head can run past its own start-up timeout.
CPU_LIMITS=${LAB_CPU_LIMITS:-true}
# Which of Kubernetes' own controllers run, in the form of kube-controller-manager's --controllers.
CONTROLLERS=${LAB_CONTROLLERS:-*}
STATE=$LAB/state-$NS
NODE_IP=10.200.0.1 API_IP=10.96.0.1 POD_CIDR=10.244.0.0/16 SERVICE_CIDR=10.96.0.0/16
# NODE_HOST is the node's address as a URL writes it. A running lab whose SETTINGS differ is started anew.
NODE_HOST=$NODE_IP ANY_ADDRESS=0.0.0.0 SETTINGS=$DOMAIN
[ "$CONTROLLERS" = "*" ] || SETTINGS+=" $CONTROLLERS"
# true gives the node, the pods and the Services IPv6 addresses only.
IPV6=${LAB_IPV6:-false}
if [ "$IPV6" = true ]; then
  NODE_IP=fd00:200::1 API_IP=fd00:96::1 POD_CIDR=fd00:244::/64 SERVICE_CIDR=fd00:96::/112
  NODE_HOST="[$NODE_IP]" ANY_ADDRESS=:: SETTINGS="$DOMAIN ipv6"
fi
NODES=${LAB_NODES:-1}
# These describe the first node, until on_node sets them for another.
NODE=lab NODE_STATE=$STATE NODE_PODS=$POD_CIDR NODE_ADDRESS=$NODE_IP CGROUP_ROOT=/
if [ "$NODES" != 1 ]; then
  NODE_PODS=10.244.1.0/24 SETTINGS="$SETTINGS $NODES nodes"
fi
# Nothing of the user's own kubectl or Helm set-up is read or written.
unset "${!HELM_@}"
export PATH=$LAB/k8s/bin:$PATH:/usr/sbin:/sbin KUBECONFIG=$STATE/kubeconfig KUBECACHEDIR=$STATE/kubectl-cache
export HELM_CACHE_HOME=$STATE/helm HELM_CONFIG_HOME=$STATE/helm HELM_DATA_HOME=$STATE/helm

say() { echo "lab: $*" >&2; }
fail() { say "$@"; exit 1; }
inside() { nsenter --net="/run/netns/$NS" "$@"; }
ctr_() { ctr -a "$NODE_STATE/containerd.sock" -n k8s.io "$@"; }

spawn() { # NAME CMD...
  local name=$1; shift
  setsid nsenter --net="/run/netns/$NS" "$@" </dev/null >>"$NODE_STATE/log/$name.log" 2>&1 &
}

await() { # WHAT CMD...
  local what=$1; shift
  for _ in $(seq 480); do "$@" >/dev/null 2>&1 && return; sleep 0.25; done
  fail "$what did not come up; see $NODE_STATE/log"
}

source "$HERE/install.sh"
source "$HERE/control-plane.sh"
source "$HERE/node.sh"
source "$HERE/more-nodes.sh"

need_root() { [ "$(id -u)" = 0 ] || fail "root is needed, to run a kubelet: try again with sudo"; }

check() {
  command -v apt-get >/dev/null || fail "Debian or Ubuntu is needed: apt-get was not found"
  need_root
  command -v go >/dev/null || fail "Go is needed and is not on PATH: see https://go.dev/doc/install"
  command -v micromamba >/dev/null || fail "micromamba is needed and is not on PATH: see https://mamba.readthedocs.io"
}

up() {
  local shape=${1:-node}
  check_node_count
  if [ "$(cat "$STATE/shape" 2>/dev/null)" = "$shape $SETTINGS" ] && inside kubectl get --raw /readyz >/dev/null 2>&1; then
    return
  fi
  down
  mkdir -p "$STATE/log"
  chmod 700 "$STATE"
  echo "nameserver $NODE_IP" >"$STATE/resolv.conf"
  say "starting the control plane"
  network; control_plane
  if [ "$shape" != api ]; then say "starting the node"; first_node; more_nodes; fi
  echo "$shape $SETTINGS" >"$STATE/shape"
}

load() { ctr_ images import "$1" >/dev/null; }

run() { # CMD...: in a mount namespace of its own, so that it resolves names as a pod does
  [ -e "/run/netns/$NS" ] || fail "not running: start it with 'make lab-up'"
  # shellcheck disable=SC2016
  exec nsenter --net="/run/netns/$NS" unshare --mount \
    sh -c 'mount --bind "$0" /etc/resolv.conf && exec "$@"' "$STATE/resolv.conf" "$@"
}

# The lab's processes are those in its network namespace: a stale pid file could name a stranger.
kill_inside() {
  local pids
  while pids=$(ip netns pids "$NS" 2>/dev/null) && [ -n "$pids" ]; do
    xargs kill -KILL <<<"$pids" 2>/dev/null || true
    sleep 0.1
  done
}

remove_node() {
  if [ -e "/run/netns/$NS" ]; then
    signal_kubelet KILL
    # Pod network namespaces are the ones that the lab's bridge has a link into.
    local pods=() id
    for id in $(inside ip -j link show master cni0 2>/dev/null | jq -r '.[].link_netnsid // empty'); do
      mapfile -t -O "${#pods[@]}" pods < <(inside ip netns list 2>/dev/null | awk -v id="$id)" '$3 == id {print $1}')
    done
    if ctr_ --connect-timeout 2s version >/dev/null 2>&1; then
      for id in $(ctr_ tasks ls -q); do ctr_ tasks rm -f "$id" >/dev/null 2>&1 || true; done
      for id in $(ctr_ containers ls -q); do ctr_ containers rm "$id" >/dev/null 2>&1 || true; done
    fi
    for id in "${pods[@]}" "$NS"; do NS=$id kill_inside; ip netns del "$id" 2>/dev/null || true; done
  fi
}

down() {
  on_further_nodes remove_further_node
  remove_node
  awk -v dir="$STATE/" 'index($2, dir) == 1 {print $2}' /proc/mounts | sort -r | xargs -r umount -l
  rm -rf "$STATE"
}

case ${1:-} in
  check) check ;;
  install) check; install ;;
  ray) check; shift; install; add_ray_versions "$@" ;;
  up) need_root; up "${2:-}" ;;
  down) need_root; down ;;
  load) need_root; load "$2"; on_further_nodes load "$2" ;;
  drain) need_root; drain "${2:-}" ;;
  cut) need_root; on_node "${2:-}" cut_off ;;
  kill) need_root; on_node "${2:-}" switch_off ;;
  stall) need_root; on_node "${2:-}" stall ;;
  heal) need_root; heal "${2:-}" ;;
  run) need_root; shift; run "$@" ;;
  *) sed -n '2,17s/^# \?//p' "$0"; exit 2 ;;
esac
