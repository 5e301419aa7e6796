package raycronjob

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
)

func TestTheAnnouncementNamesEveryJobThatMayBeActive(t *testing.T) {
	s := hourly(spec{ConcurrencyPolicy: rayv1.ReplaceConcurrent}, time.Hour, jobs{"a": rayv1.JobRunning})
	s.cron.Status.StartingJob = "a"
	p := planRuns(s)

	assert.ElementsMatch(t, []string{"a", p.create.Name}, namedInStatus(p.announcement).UnsortedList())
	assert.Equal(t, s.cron.Status.LastScheduleTime, p.announcement.LastScheduleTime, "the tick is still due")
	assert.Empty(t, p.status.StartingJob)
}

// A request that fails may have taken effect.
func TestARefusedJobStaysAnnouncedAtNoFurtherCost(t *testing.T) {
	s := hourly(spec{}, time.Hour, nil)
	p := planRuns(s)
	s.cron.Status = *planRefused(s, p, *cause.New("FailedToCreateRayJob", "timeout")).status
	require.Equal(t, p.create.Name, s.cron.Status.StartingJob)

	assert.Equal(t, &s.cron.Status, planRuns(s).announcement)
}
