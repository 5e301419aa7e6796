# shellcheck shell=bash disable=SC2154,SC2086
# The lab's network, API server, controllers and DNS. Sourced by lab.sh.

network() {
  modprobe -q br_netfilter 2>/dev/null || true
  ip netns add "$NS"
  inside ip link set lo up
  # Service addresses need a route before kube-proxy can rewrite them; this one ends at a dead veth.
  # There is no default route: anything else fails at once as unreachable.
  inside ip link add node0 type veth peer name void0
  inside ip link set node0 up; inside ip link set void0 up
  if [ "$IPV6" = true ]; then ipv6_addresses; else ipv4_addresses; fi
  inside ip route add $SERVICE_CIDR dev node0
}

ipv4_addresses() {
  inside ip addr add $NODE_IP/24 dev node0
  # Addresses for pods that are only simulated: a mock that listens on all interfaces answers for each.
  inside ip route add local 10.201.0.0/16 dev lo
  inside sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
}

# Loopback is then the only IPv4 address of the node, and of every pod.
ipv6_addresses() {
  inside ip addr add $NODE_IP/64 dev node0 nodad
  inside sysctl -qw net.ipv6.conf.all.forwarding=1 net.ipv6.conf.default.accept_dad=0 net.bridge.bridge-nf-call-ip6tables=1
}

control_plane() {
  cd "$STATE" || exit
  openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=lab-ca -keyout ca.key -out ca.crt 2>/dev/null
  openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=admin/O=system:masters -CA ca.crt -CAkey ca.key \
    -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth \
    -addext "subjectAltName=IP:$NODE_IP,IP:$API_IP,IP:127.0.0.1,DNS:kubernetes.default,DNS:kubernetes.default.svc" \
    -keyout admin.key -out admin.crt 2>/dev/null
  openssl genrsa -out sa.key 2048 2>/dev/null
  kubectl config set-cluster lab --server="https://$NODE_HOST:6443" --certificate-authority=ca.crt --embed-certs >/dev/null
  kubectl config set-credentials admin --client-certificate=admin.crt --client-key=admin.key --embed-certs >/dev/null
  kubectl config set-context lab --cluster=lab --user=admin >/dev/null
  kubectl config use-context lab >/dev/null

  mkdir etcd; mount -t tmpfs tmpfs etcd
  spawn etcd etcd --data-dir "$STATE/etcd/data" --quota-backend-bytes 4000000000
  spawn apiserver kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address=$NODE_IP \
    --service-cluster-ip-range=$SERVICE_CIDR --authorization-mode=RBAC --allow-privileged \
    --client-ca-file=ca.crt --tls-cert-file=admin.crt --tls-private-key-file=admin.key \
    --kubelet-client-certificate=admin.crt --kubelet-client-key=admin.key --kubelet-preferred-address-types=InternalIP \
    --service-account-key-file=sa.key --service-account-signing-key-file=sa.key \
    --service-account-issuer=https://kubernetes.default.svc \
    --enable-admission-plugins=OwnerReferencesPermissionEnforcement \
    --feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true
  await kube-apiserver inside kubectl get --raw /readyz
  spawn controller-manager kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false \
    --service-account-private-key-file=sa.key --root-ca-file=ca.crt --kube-api-qps=200 --kube-api-burst=400 \
    --controllers="$CONTROLLERS"
  # The cache and the 30 s TTL are kubeadm's defaults: keep them, they expose DNS races that real clusters have.
  cat >Corefile <<-END
	.:53 {
	  bind $NODE_IP
	  kubernetes $DOMAIN in-addr.arpa ip6.arpa {
	    kubeconfig $KUBECONFIG lab
	    pods insecure
	    ttl 30
	  }
	  cache 30
	}
	END
  spawn coredns coredns -conf Corefile
  await "the default service account" inside kubectl get serviceaccount default
}
