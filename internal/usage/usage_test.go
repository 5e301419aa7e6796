package usage

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func parsePod(t *testing.T, text string) *corev1.Pod {
	pod := &corev1.Pod{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), pod))
	return pod
}

func TestHeldIsWhatTheSchedulerCounts(t *testing.T) {
	const ray = "containers: [{name: ray, resources: {requests: {cpu: 2, memory: 1Gi}, limits: {cpu: 9}}}]"
	const onNode = "nodeName: a, " + ray
	plain := Amounts{CPU: 2, MemoryGiB: 1}
	tests := map[string]struct {
		pod  string
		want Amounts
	}{
		"on a node":     {pod: "spec: {" + onNode + "}", want: plain},
		"not scheduled": {pod: "spec: {" + ray + "}"},
		"failed":        {pod: "{spec: {" + onNode + "}, status: {phase: Failed}}"},
		"succeeded":     {pod: "{spec: {" + onNode + "}, status: {phase: Succeeded}}"},
		"terminating": {
			pod:  "{metadata: {deletionTimestamp: 2026-01-01T00:00:00Z}, spec: {" + onNode + "}}",
			want: plain,
		},
		"a larger init container": {
			pod:  "spec: {" + onNode + ", initContainers: [{resources: {requests: {cpu: 3, memory: 1Mi}}}]}",
			want: Amounts{CPU: 3, MemoryGiB: 1},
		},
		"a sidecar and overhead": {
			pod: "spec: {" + onNode + ", overhead: {cpu: 250m}, " +
				"initContainers: [{restartPolicy: Always, resources: {requests: {cpu: 1}}}]}",
			want: Amounts{CPU: 3.25, MemoryGiB: 1},
		},
		"the pod's own requests": {
			pod:  "spec: {" + onNode + ", resources: {requests: {cpu: 5}}}",
			want: Amounts{CPU: 5, MemoryGiB: 1},
		},
		"a resize that is under way": {
			pod:  "{spec: {" + onNode + "}, status: {containerStatuses: [{name: ray, resources: {requests: {cpu: 4}}}]}}",
			want: Amounts{CPU: 4, MemoryGiB: 1},
		},
		"GPUs of several kinds": {
			pod:  "spec: {nodeName: a, containers: [{resources: {requests: {amd.com/gpu: 2, nvidia.com/mig-1g.5gb: 1}}}]}",
			want: Amounts{GPU: 3},
		},
	}
	for name, test := range tests {
		assert.Equal(t, test.want, Held(parsePod(t, test.pod)), name)
	}
}

func TestSince(t *testing.T) {
	at := func(second int64) metav1.Time { return metav1.Unix(1e9+second, 0) }
	started := func(seconds ...int64) []*corev1.Pod {
		var pods []*corev1.Pod
		for _, second := range seconds {
			pod := parsePod(t, "spec: {nodeName: a, containers: [{resources: {requests: {cpu: 1}}}]}")
			pod.Status.StartTime = new(at(second))
			pods = append(pods, pod)
		}
		return pods
	}
	oneAt100 := rayv1.ResourceMeter{Time: at(100), Held: Amounts{CPU: 1}}

	// Each is counted until second 200.
	tests := map[string]struct {
		meter rayv1.ResourceMeter
		pods  []*corev1.Pod
		want  float64
	}{
		"the first count goes back to the starts": {pods: started(0, 150), want: 250},
		"nothing has changed":                     {meter: oneAt100, pods: started(0), want: 100},
		"a pod has gone":                          {meter: oneAt100, want: 100},
		"a pod has come":                          {meter: oneAt100, pods: started(0, 170), want: 130},
		"one came in the second of the count":     {meter: oneAt100, pods: started(0, 100), want: 200},
		"one has taken another's place":           {meter: oneAt100, pods: started(170), want: 100},
		"a counted pod's clock was ahead":         {meter: oneAt100, pods: started(103, 190), want: 110},
		"a start lies in the future":              {meter: oneAt100, pods: started(0, 205), want: 100},
		"the last count lies in the future":       {meter: rayv1.ResourceMeter{Time: at(205), Held: Amounts{CPU: 1}}},
	}
	for name, test := range tests {
		assert.Equal(t, Amounts{CPU: test.want}, Since(test.meter, test.pods, time.Unix(1e9+200, 0)), name)
	}
}
