package rayjob

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// lingers gives the submitter a pod in which the named container has ended, and the other one runs.
func lingers(ended string, code int32) edit {
	return func(s *snapshot) {
		pod := corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning}}
		for _, name := range []string{"istio-proxy", "ray-job-submitter"} {
			state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
			if name == ended {
				exit := &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: *ago(time.Minute)}
				state = corev1.ContainerState{Terminated: exit}
			}
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: name, State: state})
		}
		s.submitterPods = &corev1.PodList{Items: []corev1.Pod{pod}}
	}
}

func exited(code int32) edit { return lingers("ray-job-submitter", code) }

func triesLeft(s *snapshot) {
	s.submitter.Spec.BackoffLimit = new(int32(2))
	s.submitter.Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{}
}

func TestNothingWaitsForASubmittersSidecar(t *testing.T) {
	restartsInPlace := func(s *snapshot) { s.submitterPods.Items[0].Spec.RestartPolicy = corev1.RestartPolicyOnFailure }
	triesUsed := func(s *snapshot) { s.submitter.Status.Failed = 2 }

	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"the user's own has ended": {edits{says("SUCCEEDED"), own, exited(0)}, "Complete"},
		"only the proxy has ended": {edits{says("SUCCEEDED"), own, lingers("istio-proxy", 0)}, "Running"},
		"the log is whole":         {edits{complete, shutdown, exited(0)}, "Complete DeleteCluster"},
		"nothing was submitted":    {edits{unsent, lacks("s"), own, exited(0)}, "Failed SubmissionFailed"},
		"it gave up":               {edits{unsent, lacks("s"), triesLeft, exited(42)}, "Failed SubmissionFailed"},
		"and its log is kept":      {edits{stage(rayv1.JobFailed, ""), lacks("s"), exited(42)}, "Failed"},
		"it has tries left":        {edits{unsent, lacks("s"), triesLeft, exited(1)}, "Running -pod"},
		"it has none":              {edits{unsent, lacks("s"), triesLeft, triesUsed, exited(1)}, "Failed SubmissionFailed"},
		"the kubelet restarts it":  {edits{unsent, lacks("s"), exited(1), restartsInPlace}, "Running"},
		"a follower is retried":    {edits{triesLeft, exited(137)}, "Running -pod"},
		"or replaced":              {edits{exited(137)}, "Running -submitter"},
	} {
		p := planJob(running(test.edits))
		got := outcome(p)
		if p.deleteSubmitterPod != nil {
			got += " -pod"
		}
		assert.Equal(t, test.want, got, name)
	}
}

func TestAnAwaitedSubmitterIsLookedAtAgain(t *testing.T) {
	for _, waiting := range []edits{{says("SUCCEEDED"), own}, {complete, shutdown}} {
		assert.Equal(t, now.Add(exitCheck), planJob(running(waiting)).alarm.Next)
	}
}

func TestPodsAreReadOnlyIfTheSubmitterMayHaveExited(t *testing.T) {
	ready := func(s *snapshot) { s.submitter.Status.Ready = new(int32(1)) }
	longAgo := func(s *snapshot) { s.job.Status.EndTime = hourAgo }

	assert.True(t, running(nil).submitterMayHaveExited())
	assert.True(t, running(edits{complete}).submitterMayHaveExited())
	assert.False(t, running(edits{ready}).submitterMayHaveExited())
	assert.False(t, running(edits{unsent}).submitterMayHaveExited())
	assert.False(t, running(edits{complete, longAgo}).submitterMayHaveExited())
	assert.False(t, running(edits{submitterFailed(0)}).submitterMayHaveExited())
}
