package warmpool

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// waiting is a job that was created, and joined the queue, at a time.
func waiting(name string, when time.Duration) *rayv1.RayJob {
	job := fixture.PooledJob("", "true")
	job.Name = name
	job.UID = types.UID(name)
	job.CreationTimestamp = at(when).Rfc3339Copy()
	job.Status.JobDeploymentStatus = rayv1.JobInitializing
	job.Status.Pool = &rayv1.JobPoolStatus{Name: "p", QueuedTime: metav1.NewMicroTime(born.Add(when))}
	return job
}

func TestQueueIsInOrderOfAge(t *testing.T) {
	retried := waiting("retried", 0)
	retried.Status.Pool.QueuedTime = metav1.NewMicroTime(born.Add(time.Hour))
	served := waiting("served", 0)
	deleted := waiting("deleted", 0)
	deleted.DeletionTimestamp = new(at(0))
	unreadable := waiting("unreadable", 0)
	unreadable.DecodeError = "no"
	refused := waiting("refused", 0)
	refused.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionComplete, Reason: "FailedToUpdateRayJob"}}
	jobs := []*rayv1.RayJob{waiting("a", 1200*time.Millisecond), waiting("z", 1100*time.Millisecond), retried, served, deleted}
	jobs = append(jobs, unreadable, refused)

	queue := QueueOf(jobs, []*rayv1.RayCluster{clusterOf(newPool(), "c", takenBy(served))})
	assert.Len(t, queue, 3)
	assert.Equal(t, []int{0, 1, 2, -1}, []int{queue.Ahead("retried"), queue.Ahead("z"), queue.Ahead("a"), queue.Ahead("served")})
}

func TestAssign(t *testing.T) {
	offers := []*rayv1.RayCluster{clusterOf(newPool(), "best"), clusterOf(newPool(), "next")}
	for name, c := range map[string]struct {
		choices [3]string
		want    map[string]string
	}{
		"in order":                  {want: map[string]string{"a": "best", "b": "next"}},
		"a choice stands":           {choices: [3]string{"", "best", ""}, want: map[string]string{"a": "next", "b": "best"}},
		"the earlier of two wins":   {choices: [3]string{"next", "next", ""}, want: map[string]string{"a": "next", "b": "best"}},
		"no choice jumps the queue": {choices: [3]string{"", "", "best"}, want: map[string]string{"a": "best", "b": "next"}},
		"a choice has gone":         {choices: [3]string{"gone", "", ""}, want: map[string]string{"a": "best", "b": "next"}},
	} {
		queue := Queue{waiting("a", 0), waiting("b", 0), waiting("c", 0)}
		for i, job := range queue {
			job.Status.Pool.Choice = c.choices[i]
		}
		assert.Equal(t, c.want, queue.Assign(offers), name)
	}
}
