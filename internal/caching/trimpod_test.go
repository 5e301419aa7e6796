package caching

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
)

func parsePod(t *testing.T, text string) *corev1.Pod {
	pod := &corev1.Pod{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), pod))
	return pod
}

func TestTrimPodKeepsWhatControllersRead(t *testing.T) {
	pod := parsePod(t, `
metadata:
  name: p
  namespace: ns
  uid: u
  resourceVersion: "7"
  deletionTimestamp: 2026-01-01T00:00:00Z
  labels: {ray.io/cluster: c, ray.io/group: g, team: a}
  annotations: {ray.io/ft-enabled: "true", note: long}
  ownerReferences: [{name: c}]
  managedFields: [{manager: kubelet}]
spec:
  nodeName: node
  hostname: p
  subdomain: s
  tolerations: [{key: a}]
  initContainers: [{name: wait}]
  containers: [{name: ray, image: ray, env: [{name: PASSWORD, value: hunter2}]}]
  volumes: [{name: data}, {name: ray-tls, secret: {secretName: leaf}}]
status:
  phase: Running
  podIP: 127.0.0.5
  conditions: [{type: Ready, status: "False"}, {type: PodScheduled, status: "True"}, {type: Initialized, status: "True"}]
  initContainerStatuses: [{name: wait, image: ray}]
  containerStatuses: [{name: ray, image: ray, restartCount: 2, lastState: {terminated: {exitCode: 137}}}]
`)
	before := pod.DeepCopy()

	assert.Equal(t, parsePod(t, `
metadata:
  name: p
  namespace: ns
  uid: u
  resourceVersion: "7"
  deletionTimestamp: 2026-01-01T00:00:00Z
  labels: {ray.io/cluster: c, ray.io/group: g}
  annotations: {ray.io/ft-enabled: "true"}
  ownerReferences: [{name: c}]
spec:
  nodeName: node
  hostname: p
  subdomain: s
  containers: [{name: ray}]
  volumes: [{name: ray-tls, secret: {secretName: leaf}}]
status:
  phase: Running
  podIP: 127.0.0.5
  conditions: [{type: Ready, status: "False"}]
  initContainerStatuses: [{name: wait}]
  containerStatuses: [{name: ray, restartCount: 2, lastState: {terminated: {exitCode: 137}}}]
`), TrimPod(pod))
	assert.Equal(t, before, pod)
	assert.Equal(t, TrimPod(pod), TrimPod(TrimPod(pod)), "an informer may trim a pod twice")
}

func TestTrimPodKeepsWhyAPodIsNotScheduled(t *testing.T) {
	pod := parsePod(t, `status: {conditions: [{type: PodScheduled, status: "False", message: no GPU is free}]}`)
	assert.Equal(t, pod.Status.Conditions, TrimPod(pod).Status.Conditions)
}

func TestTrimPodKeepsTheAuthModeOnlyOfAPodWithNoPosture(t *testing.T) {
	pod := parsePod(t, `spec: {containers: [{name: ray, env: [{name: RAY_AUTH_MODE, value: token}, {name: A}]}]}`)
	assert.Equal(t, []corev1.EnvVar{{Name: "RAY_AUTH_MODE", Value: "token"}}, TrimPod(pod).Spec.Containers[0].Env)

	pod.Annotations = map[string]string{rayv1.AnnotationPosture: "{}"}
	assert.Empty(t, TrimPod(pod).Spec.Containers[0].Env)
}

func TestTrimPodKeepsWhichContainerIsRays(t *testing.T) {
	pod := parsePod(t, `
spec:
  containers:
  - {name: proxy, env: [{name: RAY_AUTH_MODE, value: disabled}]}
  - {name: ray, env: [{name: RAY_AUTH_MODE, value: token}, {name: KUBERAY_GEN_RAY_START_CMD, value: ray start}]}
`)
	trimmed := TrimPod(pod)

	want := []corev1.EnvVar{{Name: "KUBERAY_GEN_RAY_START_CMD"}, {Name: "RAY_AUTH_MODE", Value: "token"}}
	assert.Equal(t, &corev1.Container{Name: "ray", Env: want}, podstate.RayContainer(trimmed))
	assert.Equal(t, trimmed, TrimPod(trimmed))
}
