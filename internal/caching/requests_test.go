package caching

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/usage"
)

func TestATrimmedPodHoldsTheSameAndSharesItsList(t *testing.T) {
	pod := parsePod(t, `
spec:
  nodeName: node
  overhead: {memory: 1}
  initContainers: [{name: wait, resources: {requests: {cpu: 1001m}}}]
  containers: [{name: ray, resources: {requests: {cpu: 1, memory: 3G, nvidia.com/gpu: 2}}}]
status: {startTime: 2026-01-01T00:00:00Z}
`)
	trimmed := TrimPod(pod)

	assert.Equal(t, usage.Amounts{CPU: 1.001, GPU: 2, MemoryGiB: (3e9 + 1) / usage.GiB}, usage.Held(trimmed))
	assert.Equal(t, pod.Status.StartTime, trimmed.Status.StartTime)
	assert.Equal(t, trimmed, TrimPod(trimmed))

	other := TrimPod(pod.DeepCopy())
	assert.Equal(t, reflect.ValueOf(trimmed.Spec.Overhead).Pointer(), reflect.ValueOf(other.Spec.Overhead).Pointer())
}
