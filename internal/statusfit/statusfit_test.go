package statusfit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// failingCluster has 256 groups whose pods have left messages that JSON makes six times as long.
func failingCluster() *rayv1.RayClusterStatus {
	message := "pod " + strings.Repeat("p", 63) + ": " + strings.Repeat("<", 900)
	status := &rayv1.RayClusterStatus{Conditions: []metav1.Condition{{Message: "short"}}}
	for range 256 {
		status.WorkerGroups = append(status.WorkerGroups, rayv1.WorkerGroupStatus{
			Reason:      "Error",
			Message:     message,
			LastFailure: &rayv1.PodFailure{Message: message, Count: 3},
		})
	}
	return status
}

func TestMessagesAreCutUntilTheStatusFits(t *testing.T) {
	for _, specSize := range []int{0, 1 << 20} {
		spec := strings.Repeat("s", specSize)
		status := failingCluster()
		assert.Greater(t, sizeOf(status), maxObject)

		CutMessages(status, spec)
		assert.True(t, Fits(status, spec))
		assert.Less(t, sizeOf(status)+specSize+maxMetadata, maxObject)
		assert.Equal(t, "short", status.Conditions[0].Message)
		last := status.WorkerGroups[255].LastFailure
		assert.Regexp(t, `^pod p{63}: <+\.\.\. \[cut to fit the status\]$`, last.Message)
		assert.EqualValues(t, 3, last.Count)

		again := status.DeepCopy()
		CutMessages(again, spec)
		assert.Equal(t, status, again)
	}
}

func TestStatusThatFitsIsLeftWhole(t *testing.T) {
	status := &rayv1.RayJobStatus{Message: strings.Repeat("m", 100<<10)}
	CutMessages(status, nil)
	assert.Len(t, status.Message, 100<<10)
}
