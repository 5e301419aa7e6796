// Kueue imports KubeRay's Go types. This module stands in for them under the same path, so that building Kueue
// fetches none of KubeRay's code.
module github.com/ray-project/kuberay/ray-operator

go 1.26.0

require (
	k8s.io/api v0.35.3
	k8s.io/apimachinery v0.35.3
)
