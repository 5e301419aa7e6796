package desired

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

// portsOpenToRecorder has an entry for each group whose policy admits the recorder.
func portsOpenToRecorder(t *testing.T, b Builder) map[string][]int32 {
	open := map[string][]int32{}
	for _, group := range rayspec.Groups(&b.Cluster.Spec) {
		for _, rule := range b.NetworkPolicy(group, nil).Spec.Ingress {
			if rule.From[0].PodSelector.MatchLabels[rayv1.LabelRecorder] != "true" {
				continue
			}
			require.NotEmpty(t, rule.Ports, "that opens every port")
			assert.Equal(t, inNamespace("system"), rule.From[0].NamespaceSelector)
			for _, listed := range rule.Ports {
				open[group.Name] = append(open[group.Name], listed.Port.IntVal)
			}
		}
	}
	return open
}

func TestPolicyAdmitsTheRecorder(t *testing.T) {
	for agentPort, want := range map[string]map[string][]int32{
		"7000": {"headgroup": {8265, 52365}, "small": {7000}},
		"0":    {"headgroup": {8265, 52365}},
	} {
		b := builder(fixture.DenyAll, fixture.WorkerFlag("dashboard-agent-listen-port", agentPort))
		b.Config.OwnNamespace = "system"
		assert.Empty(t, portsOpenToRecorder(t, b), "history is off")

		b.Config.History = true
		assert.Equal(t, want, portsOpenToRecorder(t, b))
	}
}

func TestRequestForASnapshotReachesNoChild(t *testing.T) {
	plain := builder()
	asked := builder(fixture.Annotate(rayv1.AnnotationSnapshotWanted, "a"), fixture.Annotate(rayv1.AnnotationSnapshotTaken, "b"))
	asked.Config.History = true

	assert.Equal(t, plain.Ingress(), asked.Ingress())
	assert.Equal(t, plain.Pod(headOf(plain), Slot{}), asked.Pod(headOf(asked), Slot{}))
}
