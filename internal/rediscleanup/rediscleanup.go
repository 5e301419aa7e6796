// Package rediscleanup decides how a deleted cluster's keys are removed from Redis, and when the cluster may go.
// It is pure. The cluster goes in the end whether or not the clean-up works.
package rediscleanup

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	defaultTimeoutSeconds = 300
	// unownedJobTTL removes a clean-up Job that could not be given an owner.
	unownedJobTTL = 60
	// neighbourCheck is how often a cluster whose Job has not ended looks for a new user of its keys.
	neighbourCheck = 2 * time.Second
)

// Facts is what the decision depends on.
type Facts struct {
	Now time.Time
	// Builder has the cluster, which is being deleted.
	Builder desired.Builder
	// Neighbours are the cached clusters of all managed namespaces, or at least those that have its storage namespace.
	Neighbours []rayv1.RayCluster
	// Listed is the API server's word on its namespace. That is asked for only when the Job is about to start.
	Listed Listing
	// Job is nil if there is none of the clean-up's name.
	Job *batchv1.Job
	// HeadRuns tells that a head could still write its keys again.
	HeadRuns bool
	// Unreadable is why some of the above is not known.
	Unreadable error
}

// Action is the next step.
type Action string

// The actions.
const (
	// StopHead deletes the pods. Meanwhile a dry run of the Job tells whether the wait is of any use.
	StopHead Action = "StopHead"
	// StartJob deletes the pods that are left, and creates the Job.
	StartJob Action = "StartJob"
	// Wait waits for an event, and Retry for a back-off.
	Wait  Action = "Wait"
	Retry Action = "Retry"
	// Release removes the finalizer.
	Release Action = "Release"
)

// Decision is an action and its reason.
type Decision struct {
	Action Action
	// Why is what the cluster is waiting for, or why it may go.
	Why string
	// Job is the one to create.
	Job *batchv1.Job
	// Deadline ends a wait.
	Deadline time.Time
	// LookAgain is when to decide anew even if nothing has happened to the cluster, or zero.
	LookAgain time.Time
	// StopJob deletes the Job before the release, so that it cannot remove a later cluster's keys.
	StopJob bool
	// Warnings are events to send once the cluster is released.
	Warnings []*cause.Cause
}

// NeedsFinalizer reports whether a cluster will leave keys to clean up.
func NeedsFinalizer(cluster *rayv1.RayCluster, cfg *config.Config) bool {
	return cfg.RedisCleanup && rayspec.UsesRedis(cluster)
}

// Decide gives the next step. After StopHead or StartJob, AfterJobRequest or AfterFailure gives the one that follows.
func Decide(f Facts) Decision {
	cluster := f.Builder.Cluster
	if rayspec.UsesRocksDB(&cluster.Spec) {
		return Decision{Action: Release, Why: "the cluster keeps nothing in Redis"}
	}
	if why := f.whyNotToTry(); why != "" {
		return f.leaveKeys(why)
	}
	if f.Unreadable != nil {
		return AfterFailure(f, f.Unreadable)
	}
	if f.HasJob() {
		return f.followJob()
	}
	if f.HeadRuns {
		return Decision{Action: StopHead, Why: "the head has not terminated", Job: f.newJob()}
	}
	job := f.newJob()
	return Decision{Action: StartJob, Why: "Job " + job.Name + " has not ended", Job: job}
}

// AfterJobRequest takes in the API server's answer to the Job, or to its dry run.
func AfterJobRequest(f Facts, tried Decision, err error) Decision {
	forbiddenForGood := apierrors.IsForbidden(err) && !apply.OverQuota(err)
	switch {
	case err == nil:
		return f.waitFor(Wait, tried.Why)
	case apierrors.IsInvalid(err) || forbiddenForGood:
		return f.leaveKeys("the clean-up Job cannot be created: "+err.Error(), cause.New(reasons.FailedToCreateRedisCleanupJob, err.Error()))
	}
	return AfterFailure(f, err)
}

// AfterFailure takes in an error that may pass.
func AfterFailure(f Facts, err error) Decision { return f.waitFor(Retry, err.Error()) }

// HasJob reports whether this cluster's clean-up has begun. An older Job of the name is a deleted namesake's.
func (f Facts) HasJob() bool {
	cluster := f.Builder.Cluster
	if f.Job == nil || f.Job.CreationTimestamp.Before(cluster.DeletionTimestamp) {
		return false
	}
	// Only the label tells the Job from someone else's, since in a foreground deletion it has no owner.
	return f.Job.Labels[rayv1.LabelCluster] == cluster.Name
}

// whyNotToTry is empty if a clean-up is to be tried.
func (f Facts) whyNotToTry() string {
	cluster := f.Builder.Cluster
	switch {
	case !f.Builder.Config.RedisCleanup:
		return "ENABLE_GCS_FT_REDIS_CLEANUP is false"
	case slices.Contains(cluster.Finalizers, metav1.FinalizerOrphanDependents):
		return "the cluster's pods are left running"
	case !rayspec.UsesRedis(cluster) || len(cluster.Spec.HeadGroupSpec.Template.Spec.Containers) == 0:
		return "the spec no longer says how to reach Redis"
	}
	if user := f.otherUser(); user != "" {
		return user + " uses them too"
	}
	return ""
}

func (f Facts) newJob() *batchv1.Job {
	job := f.Builder.CleanupJob()
	// In a foreground deletion the garbage collector would take an owned Job at once.
	if slices.Contains(f.Builder.Cluster.Finalizers, metav1.FinalizerDeleteDependents) {
		job.OwnerReferences = nil
		job.Spec.TTLSecondsAfterFinished = new(int32(unownedJobTTL))
	}
	return job
}

func (f Facts) followJob() Decision {
	end := f.jobEnd()
	switch {
	case end == nil:
		decision := f.waitFor(Wait, "Job "+f.Job.Name+" has not ended")
		if cluster := f.Builder.Cluster; rayspec.StorageNamespace(cluster) != string(cluster.UID) {
			decision.LookAgain = f.Now.Add(neighbourCheck) // a successor is likely to have the same name for its keys
		}
		return decision
	case end.Type == batchv1.JobComplete:
		return Decision{Action: Release, Why: "the keys are gone"}
	}
	return f.leaveKeys(fmt.Sprintf("Job %s failed: %s", f.Job.Name, end.Message))
}

// jobEnd is the condition with which the Job has ended, or nil.
func (f Facts) jobEnd() *batchv1.JobCondition {
	ends := []batchv1.JobConditionType{batchv1.JobComplete, batchv1.JobFailed, batchv1.JobFailureTarget}
	for _, condition := range f.Job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && slices.Contains(ends, condition.Type) {
			return &condition
		}
	}
	return nil
}

// waitFor gives up once the cluster's time-out has passed.
func (f Facts) waitFor(action Action, what string) Decision {
	deadline := f.Deadline()
	if f.Now.Before(deadline) {
		return Decision{Action: action, Why: what, Deadline: deadline}
	}
	why := fmt.Sprintf("after %d s, %s", f.timeoutSeconds(), what)
	return f.leaveKeys(why, cause.New(reasons.ForceDeletedStuckCluster, "The Redis clean-up timed out "+why))
}

// Deadline is when the cluster goes, whatever has become of its keys.
func (f Facts) Deadline() time.Time {
	deadline := f.Builder.Cluster.DeletionTimestamp.Add(time.Duration(f.timeoutSeconds()) * time.Second)
	if f.Builder.Config.History {
		return deadline.Add(lastsnapshot.Patience) // the last snapshot comes first, and must not use the time up
	}
	return deadline
}

func (f Facts) timeoutSeconds() int64 {
	seconds, err := strconv.ParseInt(f.Builder.Cluster.Annotations[rayv1.AnnotationCleanupTimeout], 10, 32)
	if err != nil || seconds < 1 {
		return defaultTimeoutSeconds
	}
	return seconds
}

func (f Facts) leaveKeys(why string, warnings ...*cause.Cause) Decision {
	prefix := rayspec.StorageNamespace(f.Builder.Cluster)
	left := cause.Newf(reasons.RedisKeysLeftBehind, "Redis may still have keys that start with RAY%s@: %s", prefix, why)
	return Decision{
		Action:   Release,
		Why:      why,
		StopJob:  f.HasJob() && f.jobEnd() == nil,
		Warnings: append(warnings, left),
	}
}
