package rediscleanup

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fixture"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func redisCluster(name string) *rayv1.RayCluster {
	cluster := fixture.Cluster(fixture.Named(name), fixture.Redis("redis:6379"))
	cluster.Spec.GcsFaultToleranceOptions.ExternalStorageNamespace = "keys"
	return cluster
}

func justDeleted() Facts {
	cluster := redisCluster("c")
	cluster.DeletionTimestamp = new(metav1.NewTime(now))
	return Facts{Now: now, Builder: desired.Builder{Cluster: cluster, Config: config.Default()}}
}

func withJob(created time.Time, ended batchv1.JobConditionType) func(*Facts) {
	return func(f *Facts) {
		f.Job = &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "c-redis-cleanup", CreationTimestamp: metav1.NewTime(created)}}
		f.Job.Labels = f.Builder.CleanupJob().Labels
		f.Job.Status.Conditions = []batchv1.JobCondition{{Type: ended, Status: corev1.ConditionTrue, Message: "exit code 1"}}
	}
}

func warnings(decision Decision) string {
	var words []string
	for _, warning := range decision.Warnings {
		words = append(words, warning.Reason)
	}
	return strings.Join(words, " ")
}

func TestDecide(t *testing.T) {
	const left = "RedisKeysLeftBehind"
	for name, test := range map[string]struct {
		edit     func(*Facts)
		want     Action
		why      string
		warnings string
	}{
		"the head runs":     {func(f *Facts) { f.HeadRuns = true }, StopHead, "the head", ""},
		"the head is gone":  {func(*Facts) {}, StartJob, "c-redis-cleanup", ""},
		"the Job runs":      {withJob(now, ""), Wait, "has not ended", ""},
		"the Job succeeded": {withJob(now, batchv1.JobComplete), Release, "gone", ""},
		"the Job failed":    {withJob(now, batchv1.JobFailed), Release, "exit code 1", left},
		"a namesake's Job":  {withJob(now.Add(-time.Second), batchv1.JobComplete), StartJob, "c-redis-cleanup", ""},
		"a read failed":     {func(f *Facts) { f.Unreadable = errors.New("timeout") }, Retry, "timeout", ""},
		"turned off":        {func(f *Facts) { f.Builder.Config.RedisCleanup = false }, Release, "ENABLE_GCS_FT_REDIS_CLEANUP", left},
		"orphaned pods":     {func(f *Facts) { f.Builder.Cluster.Finalizers = []string{"orphan"} }, Release, "left running", left},
		"shared keys":       {func(f *Facts) { f.Neighbours = append(f.Neighbours, *redisCluster("d")) }, Release, "RayCluster d", left},
		"its own keys":      {func(f *Facts) { f.Neighbours = append(f.Neighbours, *f.Builder.Cluster) }, StartJob, "c-redis-cleanup", ""},
		"rocksdb by now":    {func(f *Facts) { fixture.RocksDB(rayv1.GcsStorage{})(f.Builder.Cluster) }, Release, "nothing in Redis", ""},
		"no Redis any more": {func(f *Facts) { f.Builder.Cluster.Spec.GcsFaultToleranceOptions = nil }, Release, "no longer says", left},
		"out of time": {func(f *Facts) {
			withJob(now, "")(f)
			f.Now = now.Add(300 * time.Second)
		}, Release, "after 300 s", "ForceDeletedStuckCluster " + left},
	} {
		facts := justDeleted()
		test.edit(&facts)
		decision := Decide(facts)
		assert.Equal(t, test.want, decision.Action, name)
		assert.Contains(t, decision.Why, test.why, name)
		assert.Equal(t, test.warnings, warnings(decision), name)
	}
}

func TestAfterJobRequest(t *testing.T) {
	forbidden := func(why string) error {
		return apierrors.NewForbidden(batchv1.Resource("jobs"), "c-redis-cleanup", errors.New(why))
	}
	for name, test := range map[string]struct {
		err      error
		want     Action
		warnings string
	}{
		"accepted":   {nil, Wait, ""},
		"an outage":  {errors.New("timeout"), Retry, ""},
		"over quota": {forbidden("exceeded quota"), Retry, ""},
		"forbidden":  {forbidden("a policy"), Release, "FailedToCreateRedisCleanupJob RedisKeysLeftBehind"},
	} {
		facts := justDeleted()
		decision := AfterJobRequest(facts, Decide(facts), test.err)
		assert.Equal(t, test.want, decision.Action, name)
		assert.Equal(t, test.warnings, warnings(decision), name)
	}
}

func TestTimeoutFollowsTheAnnotation(t *testing.T) {
	for text, want := range map[string]time.Duration{"7": 7 * time.Second, "0": 5 * time.Minute, "soon": 5 * time.Minute} {
		facts := justDeleted()
		fixture.Annotate(rayv1.AnnotationCleanupTimeout, text)(facts.Builder.Cluster)
		assert.Equal(t, now.Add(want), AfterFailure(facts, assert.AnError).Deadline, text)
	}
}

func TestJobOutlivesAForegroundDeletion(t *testing.T) {
	facts := justDeleted()
	assert.Len(t, Decide(facts).Job.OwnerReferences, 1)

	facts.Builder.Cluster.Finalizers = []string{metav1.FinalizerDeleteDependents}
	job := Decide(facts).Job
	assert.Empty(t, job.OwnerReferences)
	assert.Equal(t, new(int32(60)), job.Spec.TTLSecondsAfterFinished)
}

func TestSomeoneElsesJobIsNotStopped(t *testing.T) {
	facts := justDeleted()
	withJob(now, "")(&facts)
	facts.Now = now.Add(time.Hour)
	assert.True(t, Decide(facts).StopJob)

	facts.Job.Labels = nil
	assert.False(t, Decide(facts).StopJob)
}

func TestLastSnapshotDoesNotUseUpTheTimeout(t *testing.T) {
	f := justDeleted()
	fixture.Annotate(rayv1.AnnotationCleanupTimeout, "20")(f.Builder.Cluster)
	f.Builder.Config.History = true
	f.Now = now.Add(30 * time.Second)
	withJob(f.Now, batchv1.JobSuspended)(&f)

	assert.Equal(t, now.Add(50*time.Second), Decide(f).Deadline)
}
