package rayjob

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/usage"
	"github.com/heliostat/heliostat/test/fixture"
)

// podSeconds is what one of fixture.HoldingPod comes to in so many seconds.
func podSeconds(seconds float64) *usage.Amounts {
	return &usage.Amounts{CPU: 2 * seconds, GPU: seconds, MemoryGiB: 4 * seconds}
}

func addPod(s *snapshot) {
	pod := fixture.HoldingPod(s.cluster, "p", rayv1.NodeTypeWorker)
	pod.Status.StartTime = s.timestamp()
	s.ownPods = append(s.ownPods, pod)
}

// step lets time pass, and then stores a plan's status.
func step(s *snapshot, wait time.Duration, changes ...edit) *plan {
	s.now = s.now.Add(wait)
	for _, change := range changes {
		change(s)
	}
	p := planJob(s)
	s.job.Status = *p.status
	return p
}

func TestResourceSecondsFollowAClusterThatScales(t *testing.T) {
	s := running(edits{addPod, noSubmitter, mode(rayv1.HTTPMode)})
	settled := step(s, 0).status
	assert.Equal(t, settled, step(s, 100*time.Second).status, "time alone causes no write")

	step(s, 0, addPod, addPod)
	step(s, 50*time.Second, func(s *snapshot) { s.ownPods = s.ownPods[:2] })
	step(s, 10*time.Second, func(s *snapshot) { s.ownPods[1].Status.Phase = corev1.PodFailed })
	final := step(s, 40*time.Second, says("SUCCEEDED")).status

	assert.Equal(t, rayv1.JobComplete, final.JobDeploymentStatus)
	assert.Equal(t, podSeconds(200+60+50), final.ResourceSeconds)
	assert.Equal(t, final.ResourceSeconds, step(s, time.Hour).status.ResourceSeconds, "a kept cluster adds nothing")
}

func TestARiseWaitsForAnotherWriteAndLosesNothing(t *testing.T) {
	s := running(edits{addPod})
	settled := step(s, 0).status

	waiting := step(s, 2*time.Second, addPod)
	assert.Equal(t, settled, waiting.status)
	assert.Equal(t, now.Add(gatherRises), waiting.alarm.Next)

	assert.Equal(t, podSeconds(10+8), step(s, 8*time.Second).status.ResourceSeconds)
}

func TestResourceSecondsOutlastASuspension(t *testing.T) {
	s := running(edits{addPod, noSubmitter})
	cluster := s.cluster
	step(s, 0)
	step(s, 30*time.Second, suspend)
	s.job.Status.SavingResult = false
	s.ownPods = nil
	suspended := step(s, 20*time.Second, noCluster).status
	assert.Equal(t, rayv1.JobSuspended, suspended.JobDeploymentStatus)
	assert.Equal(t, podSeconds(50), suspended.ResourceSeconds)

	step(s, time.Hour, func(s *snapshot) { s.job.Spec.Suspend = false })
	s.cluster = cluster
	step(s, time.Minute, addPod)
	final := step(s, 5*time.Second, deadline).status

	assert.Equal(t, rayv1.JobFailed, final.JobDeploymentStatus)
	assert.Equal(t, podSeconds(55), final.ResourceSeconds)
}

func TestOnlyAJobWithItsOwnClusterHasResourceSeconds(t *testing.T) {
	assert.Equal(t, podSeconds(0), planJob(running(edits{deadline})).status.ResourceSeconds)

	selects := func(s *snapshot) { s.job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: "j-old"} }
	assert.Nil(t, planJob(running(edits{deadline, shared, selects})).status.ResourceSeconds)
	assert.Nil(t, planJob(running(edits{complete})).status.ResourceSeconds, "it finished under an earlier release")
}
