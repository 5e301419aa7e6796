# shellcheck shell=bash disable=SC2154,SC2086
# A node of the lab: containerd, kubelet and kube-proxy. The first has the scheduler too. Sourced by lab.sh.

# Public manifests request more CPU than a small machine has. Limits stay as written.
overcommit_cpu() {
  inside kubectl create -f - >/dev/null <<-'END'
	apiVersion: admissionregistration.k8s.io/v1beta1
	kind: MutatingAdmissionPolicy
	metadata: {name: overcommit-cpu}
	spec:
	  reinvocationPolicy: Never
	  matchConstraints:
	    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
	  mutations:
	  - patchType: ApplyConfiguration
	    applyConfiguration:
	      expression: >
	        Object{spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{
	          name: c.name, resources: Object.spec.containers.resources{requests: {"cpu": "50m"}}})}}
	  - patchType: ApplyConfiguration
	    applyConfiguration:
	      expression: >
	        has(object.spec.initContainers) ?
	        Object{spec: Object.spec{initContainers: object.spec.initContainers.map(c, Object.spec.initContainers{
	          name: c.name, resources: Object.spec.initContainers.resources{requests: {"cpu": "50m"}}})}} : Object{}
	---
	apiVersion: admissionregistration.k8s.io/v1beta1
	kind: MutatingAdmissionPolicyBinding
	metadata: {name: overcommit-cpu}
	spec: {policyName: overcommit-cpu}
	END
}

first_node() {
  overcommit_cpu
  spawn scheduler kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false
  configure_node
  start_node
}

configure_node() {
  cd "$NODE_STATE" || exit
  mkdir cni
  cat >cni/10-lab.conflist <<-END
	{"cniVersion":"0.4.0","name":"lab","plugins":[{"type":"bridge","bridge":"cni0","isGateway":true,"hairpinMode":true,
	 "ipam":{"type":"host-local","dataDir":"$NODE_STATE/ipam","subnet":"$NODE_PODS","routes":[{"dst":"$ANY_ADDRESS/0"}]}}]}
	END
  # restrict_oom_score_adj and KubeletInUserNamespace: the rootless settings, for a root without CAP_SYS_RESOURCE.
  cat >containerd.toml <<-END
	version = 2
	root = "$LAB/containerd-$NS"
	state = "$NODE_STATE/containerd"
	[grpc]
	address = "$NODE_STATE/containerd.sock"
	[plugins."io.containerd.grpc.v1.cri"]
	sandbox_image = "lab.local/pause:1"
	restrict_oom_score_adj = true
	disable_apparmor = true
	disable_hugetlb_controller = true
	[plugins."io.containerd.grpc.v1.cri".cni]
	bin_dir = "/usr/lib/cni"
	conf_dir = "$NODE_STATE/cni"
	END
  cat >kubelet.yaml <<-END
	apiVersion: kubelet.config.k8s.io/v1beta1
	kind: KubeletConfiguration
	containerRuntimeEndpoint: unix://$NODE_STATE/containerd.sock
	authentication: {x509: {clientCAFile: $STATE/ca.crt}}
	cgroupDriver: cgroupfs
	cgroupRoot: $CGROUP_ROOT
	clusterDomain: $DOMAIN
	clusterDNS: ["$NODE_IP"]
	resolvConf: $STATE/resolv.conf
	podLogsDir: $NODE_STATE/pods
	failSwapOn: false
	cpuCFSQuota: $CPU_LIMITS
	oomScoreAdj: 0
	imageGCHighThresholdPercent: 100
	evictionHard: {memory.available: 100Mi}
	featureGates: {KubeletInUserNamespace: true}
	END
}

start_node() {
  cd "$NODE_STATE" || exit
  spawn containerd containerd -c containerd.toml
  await containerd ctr_ version
  import_images

  spawn kubelet kubelet --config=kubelet.yaml --kubeconfig="$KUBECONFIG" --root-dir="$NODE_STATE/kubelet" \
    --cert-dir="$NODE_STATE/kubelet-pki" --hostname-override=$NODE --node-ip=$NODE_ADDRESS
  spawn proxy kube-proxy --kubeconfig="$KUBECONFIG" --hostname-override=$NODE --cluster-cidr=$POD_CIDR \
    --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0 --oom-score-adj=0
  await_node
}

await_node() { await "node $NODE" inside kubectl wait --for=condition=Ready node/$NODE --timeout=1s; }
