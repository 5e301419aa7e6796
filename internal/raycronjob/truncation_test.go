package raycronjob

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestStatusListsOnlySoManyActiveJobs(t *testing.T) {
	running := jobs{}
	for i := range 1500 {
		running[strconv.Itoa(i)] = rayv1.JobRunning
	}

	status := planRuns(hourly(spec{}, 0, running)).status
	assert.Len(t, status.Active, maxActive)
	truncated := meta.FindStatusCondition(status.Conditions, rayv1.ConditionStatusTruncated)
	require.NotNil(t, truncated)
	assert.Equal(t, "active lists 1000 of the 1500 jobs that have not ended", truncated.Message)
}
