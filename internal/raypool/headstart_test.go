package raypool

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestAJobsClusterIsReplacedAfterAHeadStart(t *testing.T) {
	for name, c := range map[string]struct {
		size     int32
		clusters string
		age      time.Duration
		inRay    rayv1.JobStatus
		create   int
	}{
		"it is about to take one":     {1, "ready", 0, "", 0},
		"it is pending":               {1, "taken", time.Second, "PENDING", 0},
		"it runs":                     {1, "taken", time.Second, "RUNNING", 0},
		"it has ended":                {1, "taken", time.Second, "SUCCEEDED", 1},
		"it is slow":                  {1, "taken", longestHeadStart, "PENDING", 1},
		"others are replaced at once": {3, "taken taken taken", 0, "PENDING", 2},
		"no job waits for that":       {0, "", 0, "", 1},
	} {
		s := snapshotOf(c.size, 0, c.clusters, 1)
		status := &s.jobs[0].Status
		status.Pool.QueuedTime = metav1.NewMicroTime(now.Add(-c.age))
		if c.inRay != "" {
			status.JobDeploymentStatus = rayv1.JobRunning
			status.JobStatus = c.inRay
		}

		p := planPool(s)
		assert.Equal(t, c.create, p.create, name)
		if c.create == 0 {
			assert.Equal(t, now.Add(longestHeadStart-c.age), p.alarm.Next, name)
		}
	}
}
