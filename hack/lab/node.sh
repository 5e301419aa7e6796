# shellcheck shell=bash disable=SC2154,SC2086
# The lab's one node: containerd, kubelet, scheduler and kube-proxy. Sourced by lab.sh.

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

node() {
  overcommit_cpu
  mkdir cni
  cat >cni/10-lab.conflist <<-END
	{"cniVersion":"0.4.0","name":"lab","plugins":[{"type":"bridge","bridge":"cni0","isGateway":true,"hairpinMode":true,
	 "ipam":{"type":"host-local","dataDir":"$STATE/ipam","subnet":"$POD_CIDR","routes":[{"dst":"$ANY_ADDRESS/0"}]}}]}
	END
  # restrict_oom_score_adj and KubeletInUserNamespace: the rootless settings, for a root without CAP_SYS_RESOURCE.
  cat >containerd.toml <<-END
	version = 2
	root = "$LAB/containerd-$NS"
	state = "$STATE/containerd"
	[grpc]
	address = "$STATE/containerd.sock"
	[plugins."io.containerd.grpc.v1.cri"]
	sandbox_image = "lab.local/pause:1"
	restrict_oom_score_adj = true
	disable_apparmor = true
	disable_hugetlb_controller = true
	[plugins."io.containerd.grpc.v1.cri".cni]
	bin_dir = "/usr/lib/cni"
	conf_dir = "$STATE/cni"
	END
  spawn containerd containerd -c containerd.toml
  await containerd ctr_ version
  import_images

  cat >kubelet.yaml <<-END
	apiVersion: kubelet.config.k8s.io/v1beta1
	kind: KubeletConfiguration
	containerRuntimeEndpoint: unix://$STATE/containerd.sock
	authentication: {x509: {clientCAFile: $STATE/ca.crt}}
	cgroupDriver: cgroupfs
	clusterDomain: $DOMAIN
	clusterDNS: ["$NODE_IP"]
	resolvConf: $STATE/resolv.conf
	podLogsDir: $STATE/pods
	failSwapOn: false
	cpuCFSQuota: $CPU_LIMITS
	oomScoreAdj: 0
	imageGCHighThresholdPercent: 100
	evictionHard: {memory.available: 100Mi}
	featureGates: {KubeletInUserNamespace: true}
	END
  spawn scheduler kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false
  spawn kubelet kubelet --config=kubelet.yaml --kubeconfig="$KUBECONFIG" --root-dir="$STATE/kubelet" \
    --cert-dir="$STATE/kubelet-pki" --hostname-override=lab --node-ip=$NODE_IP
  spawn proxy kube-proxy --kubeconfig="$KUBECONFIG" --hostname-override=lab --cluster-cidr=$POD_CIDR \
    --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0 --oom-score-adj=0
  await "the node" inside kubectl wait --for=condition=Ready node/lab --timeout=1s
}
