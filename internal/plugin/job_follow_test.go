package plugin

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// followed is a job whose operator the test plays, and a terminal that follows it.
type followed struct {
	t        *testing.T
	api      client.WithWatch
	ray      *fake.Jobs
	terminal string
	ctrlC    func()
	ended    chan error
}

func followJob(t *testing.T, objects ...client.Object) *followed {
	t.Parallel()
	job := fixture.Job(rayv1.HTTPMode, "true")
	job.UID = "uid"
	job.Spec.ShutdownAfterJobFinishes = true
	f := &followed{
		t:        t,
		api:      kubernetes(t, append(objects, job)...),
		ray:      &fake.Jobs{Duration: time.Hour},
		terminal: filepath.Join(t.TempDir(), "terminal"),
		ended:    make(chan error, 1),
	}
	head := httptest.NewServer(f.ray)
	t.Cleanup(head.Close)
	terminal, err := os.Create(f.terminal)
	require.NoError(t, err)

	a := &app{
		IOStreams: genericiooptions.IOStreams{Out: terminal, ErrOut: terminal},
		flags:     genericclioptions.NewConfigFlags(true),
		client:    f.api,
	}
	a.flags.Namespace = new("ns")
	link := a.linkByTunnel()
	link.address = head.URL

	ctx, cancel := context.WithCancel(t.Context())
	f.ctrlC = cancel
	go func() {
		defer terminal.Close()
		f.ended <- (&follower{app: a, job: job, link: link}).follow(ctx)
	}()
	return f
}

func (f *followed) printed() string {
	text, _ := os.ReadFile(f.terminal)
	return string(text)
}

func (f *followed) await(text string) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(t *assert.CollectT) { assert.Contains(t, f.printed(), text) }, time.Minute, 10*time.Millisecond)
}

func (f *followed) setStatus(edit func(*rayv1.RayJobStatus)) {
	require.NoError(f.t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		job := jobNamed(f.t, f.api, "j")
		edit(&job.Status)
		return f.api.Update(f.t.Context(), job)
	}))
}

func (f *followed) runAttempt(number int32, output string) (id string) {
	id = fmt.Sprint("id", number)
	f.ray.Submit(id)
	f.ray.Print(id, output)
	f.setStatus(func(status *rayv1.RayJobStatus) {
		*status = rayv1.RayJobStatus{
			JobDeploymentStatus: rayv1.JobRunning,
			JobStatus:           "RUNNING",
			Attempt:             number,
			JobID:               id,
			RayClusterName:      "c",
			FailedAttempts:      status.FailedAttempts,
		}
	})
	return id
}

func endAsFailed(code int32) func(*rayv1.RayJobStatus) {
	return func(status *rayv1.RayJobStatus) {
		status.JobDeploymentStatus = rayv1.JobFailed
		status.JobStatus = rayv1.RayJobFailed
		status.Message = "it broke"
		status.RayJobInfo.ExitCode = &code
		status.EndTime = new(metav1.Now())
	}
}

func savedResult(log string) *corev1.ConfigMap {
	job := fixture.Job(rayv1.HTTPMode, "true")
	job.UID = "uid"
	data := map[string]string{desired.ResultLogKey: log, desired.ResultClusterKey: "c"}
	return desired.JobBuilder{Job: job, Config: config.Default()}.Result(data)
}

func TestFollowingGoesThroughAQueueAndARetry(t *testing.T) {
	f := followJob(t, fixture.Cluster())
	f.setStatus(func(status *rayv1.RayJobStatus) {
		status.JobDeploymentStatus = rayv1.JobSuspended
		status.Conditions = []metav1.Condition{{Type: rayv1.ConditionJobSuspended, Status: metav1.ConditionTrue}}
	})
	f.await("the job is suspended")
	assert.Equal(t, "1", jobNamed(t, f.api, "j").Annotations[rayv1.AnnotationLogWanted])

	first := f.runAttempt(1, "one\n")
	f.await("one\n")
	f.ray.Print(first, "last words\n")
	f.ray.Exit(first, 3)
	f.setStatus(func(status *rayv1.RayJobStatus) {
		status.JobDeploymentStatus = rayv1.JobRetrying
		status.FailedAttempts = []rayv1.FailedAttempt{{Attempt: 1, Message: "exit code 3, last available logs: one"}}
	})
	f.await("Attempt 1 failed")
	assert.Equal(t, "2", jobNamed(t, f.api, "j").Annotations[rayv1.AnnotationLogWanted])

	// The second attempt has ended by the time that it is first seen.
	f.ray.Exit(f.runAttempt(2, "two\n"), 4)
	f.setStatus(endAsFailed(4))

	assert.Equal(t, exitCode(4), <-f.ended)
	assert.Regexp(t, `^Waiting: the job is suspended.*\nRunning .*id1.*\none\nlast words\nAttempt 1 failed: exit code 3\n`+
		`Attempt 2 begins.*\nRunning .*id2.*\ntwo\nrayjob/j failed: it broke\n$`, f.printed())
	assert.NotContains(t, jobNamed(t, f.api, "j").Annotations, rayv1.AnnotationLogWanted)
}

func TestFollowingSaysWhenOnlyTheSavedLogIsLeft(t *testing.T) {
	f := followJob(t, savedResult(strings.Repeat("line\n", 500)))
	f.runAttempt(1, "")
	f.setStatus(endAsFailed(2))

	assert.Equal(t, exitCode(2), <-f.ended)
	assert.True(t, strings.HasPrefix(f.printed(), "Lines may be missing here"), f.printed())
	assert.Equal(t, 500, strings.Count(f.printed(), "line\n"))
}

func TestCtrlCLeavesTheJobAndSaysHowToComeBack(t *testing.T) {
	f := followJob(t, fixture.Cluster())
	f.setStatus(func(status *rayv1.RayJobStatus) {
		status.JobDeploymentStatus = rayv1.JobInitializing
		status.Conditions = []metav1.Condition{{Type: rayv1.ConditionComplete, Reason: "Unschedulable", Message: "no node"}}
	})
	f.await("Waiting: no node")
	f.ctrlC()

	assert.Equal(t, exitInterrupted, <-f.ended)
	assert.Regexp(t, `(?s)job logs -f j.*job wait j.*job stop j`, f.printed())
	assert.Empty(t, jobNamed(t, f.api, "j").Annotations)
}

func TestTheSavedLogJoinsTheStream(t *testing.T) {
	var long strings.Builder
	for n := range 900 {
		fmt.Fprintln(&long, "line", n)
	}
	tail := lastLines(long.String(), 500)

	for name, test := range map[string]struct {
		streamed, saved, rest string
		gap                   bool
	}{
		"lines that repeat": {streamed: "a\n", saved: "a\na\na\n", rest: "a\na\n"},
		"a masked secret":   {streamed: "key sesame\n", saved: "key ***\nend\n", rest: "end\n"},
		"an older copy":     {streamed: "a\nb\n", saved: "a\n"},
		"a long log":        {streamed: strings.TrimSuffix(long.String(), "line 899\n"), saved: tail, rest: "line 899\n"},
		"far behind":        {streamed: "line 0\n", saved: tail, rest: tail, gap: true},
	} {
		w := &resumingWriter{out: &strings.Builder{}}
		_, _ = w.Write([]byte(test.streamed))
		rest, joins := w.restOf(test.saved)
		assert.Equal(t, test.rest, rest, name)
		assert.Equal(t, !test.gap, joins, name)
	}
}
