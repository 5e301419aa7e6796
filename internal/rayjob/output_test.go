package rayjob

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/joboutput"
	"github.com/heliostat/heliostat/internal/raypoll"
)

const outputDir = "/tmp/ray/session_latest/logs/heliostat-output/uid"

func wantsOutput(s *snapshot) {
	s.job.UID = "uid"
	s.job.Spec.Output = &rayv1.JobOutput{}
	if s.cluster != nil {
		s.cluster.OwnerReferences[0].UID = s.job.UID
	}
}

// outputIs gives a job that has succeeded, and whose cluster is due to go, an output that has been in a state a while.
func outputIs(state rayv1.OutputState, since time.Duration) edit {
	return func(s *snapshot) {
		for _, change := range (edits{complete, says("SUCCEEDED"), shutdown, noSubmitter, wantsOutput}) {
			change(s)
		}
		s.head = &corev1.Pod{}
		s.attemptsHead = s.head
		s.job.Status.Output = &rayv1.JobOutputStatus{State: state, LastTransitionTime: ago(since)}
	}
}

func outputReport(report raypoll.OutputReport) edit {
	report.Done = true
	return func(s *snapshot) { s.output = report }
}

func fetchedFor(uid string) edit {
	return func(s *snapshot) { s.job.Annotations = map[string]string{rayv1.AnnotationOutputFetched: uid} }
}

func TestOutputHoldsDeletionsBack(t *testing.T) {
	pending := outputIs(rayv1.OutputPending, time.Hour)
	saving := outputIs(rayv1.OutputSaving, time.Second)
	saved := outputIs(rayv1.OutputSaved, time.Second)
	onCluster := outputIs(rayv1.OutputOnCluster, time.Minute)
	noToken := func(s *snapshot) { s.outputErr = assert.AnError }
	noHead := func(s *snapshot) { s.head = nil }
	noWait := func(s *snapshot) { s.job.Spec.Output.KeepSeconds = new(int32(0)) }
	deletesItself := func(s *snapshot) { s.config.DeleteFinishedRayJobs = true }
	stays := func(s *snapshot) { s.job.Spec.ShutdownAfterJobFinishes = false }

	for _, test := range []struct {
		name     string
		given    edits
		state    rayv1.OutputState
		deletion rayv1.DeletionPolicyType
		keptFor  time.Duration
	}{
		{name: "ended", given: edits{pending}, state: rayv1.OutputSaving},
		{name: "still stopping", given: edits{pending, stage(rayv1.JobFailed, "RUNNING"), says("RUNNING")}, state: rayv1.OutputPending},
		{name: "never started", given: edits{pending, stage(rayv1.JobFailed, ""), lacks("s")}, state: rayv1.OutputEmpty},
		{name: "being read", given: edits{saving}, state: rayv1.OutputSaving},
		{name: "just saved", given: edits{saving, outputReport(raypoll.OutputReport{Package: "p"})}, state: rayv1.OutputSaved},
		{name: "no file", given: edits{saving, outputReport(raypoll.OutputReport{})}, state: rayv1.OutputEmpty},
		{name: "node lost", given: edits{saving, outputReport(raypoll.OutputReport{Err: joboutput.ErrLost})}, state: rayv1.OutputLost},
		{name: "head lost", given: edits{saving, noHead}, state: rayv1.OutputLost},
		{name: "no token yet", given: edits{saving, noToken}, state: rayv1.OutputSaving},
		{
			name:  "no token at all",
			given: edits{outputIs(rayv1.OutputSaving, time.Minute), noToken},
			state: rayv1.OutputOnCluster, keptFor: 10 * time.Minute,
		},
		{
			name:  "too large",
			given: edits{saving, outputReport(raypoll.OutputReport{Err: joboutput.ErrTooLarge})},
			state: rayv1.OutputOnCluster, keptFor: 10 * time.Minute,
		},
		{name: "stored as saved", given: edits{saved}, state: rayv1.OutputSaved, deletion: rayv1.DeleteCluster},
		{name: "not fetched", given: edits{onCluster}, state: rayv1.OutputOnCluster, keptFor: 9 * time.Minute},
		{name: "another job's mark", given: edits{onCluster, fetchedFor("x")}, state: rayv1.OutputOnCluster, keptFor: 9 * time.Minute},
		{name: "fetched", given: edits{onCluster, fetchedFor("uid")}, state: rayv1.OutputOnCluster, deletion: rayv1.DeleteCluster},
		{name: "time is up", given: edits{onCluster, noWait}, state: rayv1.OutputOnCluster, deletion: rayv1.DeleteCluster},
		{name: "cluster stays", given: edits{onCluster, stays}, state: rayv1.OutputOnCluster},
		{name: "gone after a fetch", given: edits{onCluster, fetchedFor("uid"), noCluster}, state: rayv1.OutputFetched},
		{name: "gone without one", given: edits{onCluster, noCluster}, state: rayv1.OutputLost},
		{
			name:  "the RayJob would go",
			given: edits{saved, deletesItself},
			state: rayv1.OutputSaved, deletion: rayv1.DeleteCluster, keptFor: 10*time.Minute - time.Second,
		},
		{name: "and may", given: edits{saved, deletesItself, fetchedFor("uid")}, state: rayv1.OutputSaved, deletion: rayv1.DeleteSelf},
	} {
		p := planJob(running(test.given))
		assert.Equal(t, test.state, p.status.Output.State, test.name)
		assert.Equal(t, test.deletion, p.deletion, test.name)
		if test.keptFor == 0 {
			assert.Nil(t, p.status.Output.KeptUntil, test.name)
			continue
		}
		require.NotNil(t, p.status.Output.KeptUntil, test.name)
		assert.Equal(t, now.Add(test.keptFor), p.status.Output.KeptUntil.Time, test.name)
		assert.Equal(t, now.Add(test.keptFor), p.alarm.Next, test.name)
	}
}

func TestOwnClusterHasTheOutputDirInItsPods(t *testing.T) {
	s := running(edits{fresh, wantsOutput})
	b := s.builder(planJob(s).status)

	variable := corev1.EnvVar{Name: rayv1.EnvOutputDir, Value: outputDir}
	assert.Contains(t, b.Cluster().Spec.HeadGroupSpec.Template.Spec.Containers[0].Env, variable)
	assert.Contains(t, b.Request(), `"mkdir -p \"$HELIOSTAT_OUTPUT_DIR\"; true"`)
}

func TestSharedClusterDecidesWhereTheOutputDirIs(t *testing.T) {
	for want, change := range map[string]func(*rayv1.HeadGroupSpec){
		"/scratch/session_latest": func(head *rayv1.HeadGroupSpec) {
			head.RayStartParams = map[string]string{"temp-dir": "/scratch"}
		},
		"/scratch/ray/session_latest": func(head *rayv1.HeadGroupSpec) {
			head.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "RAY_TMPDIR", Value: "/scratch"}}
		},
	} {
		s := running(edits{initializing, noAddress, noSubmitter, lacks("s"), wantsOutput, shared})
		s.job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: s.cluster.Name}
		change(&s.cluster.Spec.HeadGroupSpec)

		request := s.builder(planJob(s).status).Request()
		assert.Contains(t, request, `"HELIOSTAT_OUTPUT_DIR":"`+want+`/logs/heliostat-output/uid"`)
	}
}

func TestOutputThatIsAskedForTooLateIsNotPromised(t *testing.T) {
	s := running(edits{wantsOutput})
	status := planJob(s).status
	assert.Nil(t, status.Output)
	assert.NotContains(t, s.builder(status).Request(), "mkdir")
}
