# shellcheck shell=bash disable=SC2153,SC2154,SC2086,SC2034
# The nodes after the first, and the ways to lose one. Sourced by lab.sh.
# Each is a network namespace with a link to the first node's, which routes between them. None has a default route.

FIRST_NS=$NS

in_first_node() { nsenter --net="/run/netns/$FIRST_NS" "$@"; }

check_node_count() {
  [[ $NODES =~ ^[1-9]$ ]] || fail "LAB_NODES must be a number from 1 to 9"
  [ "$NODES" = 1 ] || [ "$IPV6" != true ] || fail "the IPv6 lab has one node: unset LAB_NODES or LAB_IPV6"
}

as_node() ( become_node "$@" ) # NUMBER CMD...: in a subshell, so that the first node's variables stay as they are

become_node() {
  NUMBER=$1
  shift
  NODE=lab-$NUMBER NS=$FIRST_NS-$NUMBER NODE_STATE=$STATE/lab-$NUMBER LINK=link$NUMBER
  NODE_ADDRESS=10.200.$NUMBER.2 GATEWAY=10.200.$NUMBER.1 NODE_PODS=10.244.$NUMBER.0/24
  # With a shared root, each kubelet would take the others' pods for orphans.
  CGROUP_ROOT=/$NS
  "$@"
}

on_node() { # NAME CMD...
  local number=${1#lab-}
  [ "$1" != lab ] || fail "node lab also runs the control plane, so it can only be drained"
  [ -e "/run/netns/$FIRST_NS-$number" ] || fail "there is no node '$1': start the lab with LAB_NODES=3, and name lab-2 or lab-3"
  shift
  as_node "$number" "$@"
}

on_further_nodes() { # CMD...
  local namespace
  for namespace in "/run/netns/$FIRST_NS"-[2-9]; do
    [ ! -e "$namespace" ] || as_node "${namespace##*-}" "$@"
  done
}

more_nodes() {
  local number
  for number in $(seq 2 "$NODES"); do
    say "starting node lab-$number"
    as_node "$number" add_node
  done
}

add_node() {
  mkdir -p "$NODE_STATE/log"
  link_node
  make_cgroups
  configure_node
  start_node
}

link_node() {
  local range
  ip netns add "$NS"
  inside ip link set lo up
  inside sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1

  in_first_node ip link add $LINK type veth peer name uplink netns "$NS"
  in_first_node ip addr add $GATEWAY/24 dev $LINK
  in_first_node ip link set $LINK up
  inside ip addr add $NODE_ADDRESS/24 dev uplink
  inside ip link set uplink up

  in_first_node ip route add $NODE_PODS via $NODE_ADDRESS
  for range in 10.200.0.0/16 $POD_CIDR $SERVICE_CIDR; do
    inside ip route add $range via $GATEWAY
  done
}

cgroup_mounts() { findmnt --noheadings --list --types cgroup,cgroup2 --output TARGET; }

make_cgroups() {
  local mount file
  for mount in $(cgroup_mounts); do
    mkdir -p "$mount$CGROUP_ROOT"
    # A new cpuset of cgroup v1 has no CPUs and no memory.
    for file in cpuset.cpus cpuset.mems; do
      [ ! -f "$mount/$file" ] || cat "$mount/$file" >"$mount$CGROUP_ROOT/$file"
    done
  done
}

kill_containers() {
  local mount
  for mount in $(cgroup_mounts); do
    find "$mount$CGROUP_ROOT" -name cgroup.procs -exec cat {} + 2>/dev/null || true
  done | sort -u | xargs -r kill -KILL 2>/dev/null || true
}

remove_further_node() {
  local mount
  remove_node
  kill_containers
  for mount in $(cgroup_mounts); do
    find "$mount$CGROUP_ROOT" -depth -type d -delete 2>/dev/null || true
  done
}

# Packets vanish, as in a cloud. A link that is down would answer with errors, and so be noticed sooner.
cut_off() {
  reconnect
  in_first_node iptables -t raw -A PREROUTING -i $LINK -j DROP
  inside iptables -t raw -A PREROUTING -i uplink -j DROP
}

reconnect() {
  in_first_node iptables -t raw -D PREROUTING -i $LINK -j DROP 2>/dev/null || true
  inside iptables -t raw -D PREROUTING -i uplink -j DROP 2>/dev/null || true
}

# The node is cut off first, so that no connection is closed in good order.
switch_off() {
  cut_off
  kill_inside
  kill_containers
  touch "$NODE_STATE/off"
}

signal_kubelet() { pkill "-$1" -f -- "--root-dir=$NODE_STATE/kubelet " || true; }

stall() {
  signal_kubelet STOP
  reconnect
}

switch_on() {
  reconnect
  signal_kubelet CONT
  if [ -e "$NODE_STATE/off" ]; then
    rm "$NODE_STATE/off"
    start_node
  fi
  await_node
}

drain() { # NAME
  [ -n "$1" ] || fail "name the node to drain, such as lab-2"
  in_first_node kubectl drain "$1" --ignore-daemonsets --delete-emptydir-data
}

heal() { # NAME
  [ "$1" = lab ] || on_node "$1" switch_on
  in_first_node kubectl taint node "$1" node.kubernetes.io/out-of-service- >/dev/null 2>&1 || true
  in_first_node kubectl uncordon "$1" >/dev/null
}
