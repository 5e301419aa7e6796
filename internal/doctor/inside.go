package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	// DefaultTimeout is how long a head has to answer.
	DefaultTimeout = 5 * time.Second
	// lookBack is how long a failure counts, before now or before the end of a failed job.
	lookBack = time.Hour
	// tasksAndActors is how the state API is listed among what could not be read.
	tasksAndActors = "Ray's tasks and actors"
)

// inside is what Ray remembers of a cluster's failures, and what Kubernetes knows that can explain them.
type inside struct {
	ray.Failures
	pods     podFinder
	oomKills []podstate.OOMKill
	// kernelKills has, by Ray's node, how many processes the kernel has killed for memory in a container that runs on.
	kernelKills map[string]int
}

// askRay asks about one submission, or about all if that is empty. It gives nil if Ray cannot be asked.
func (v *visit) askRay(ctx context.Context, cluster *rayv1.RayCluster, submission string, since time.Time) *inside {
	if v.Reach == nil || cluster == nil || !headIsReady(cluster) {
		return nil
	}

	failures, err := v.readFailures(ctx, cluster, submission, since)
	if err != nil {
		v.markUnchecked(fmt.Sprintf("%s (%s)", tasksAndActors, plain(err.Error())))
		return nil
	}
	pods := v.pods[cluster.Name]
	found := &inside{Failures: failures, pods: pods, oomKills: podstate.OOMKills(cluster, pods)}
	found.kernelKills = v.countKernelKills(ctx, found, since)
	return found
}

func (v *visit) readFailures(
	ctx context.Context, cluster *rayv1.RayCluster, submission string, since time.Time,
) (ray.Failures, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, v.timeout(), fmt.Errorf("the head did not answer within %s", v.timeout()))
	defer cancel()

	head, err := v.Reach(ctx, cluster)
	if err != nil {
		return ray.Failures{}, cmp.Or(context.Cause(ctx), err)
	}
	// The token is part of the question, so that an answer is given to nobody whom the head would refuse.
	question := strings.Join([]string{string(cluster.UID), submission, head.Token}, "\n")
	return v.Answers.recall(question, func() (ray.Failures, error) {
		failures, err := head.Failures(ctx, submission, since)
		switch {
		case ray.Rejected(err):
			return failures, errors.New("the dashboard refused the request")
		case err != nil:
			return failures, cmp.Or(context.Cause(ctx), err)
		}
		return failures, nil
	})
}

func (v *visit) timeout() time.Duration { return cmp.Or(v.Timeout, DefaultTimeout) }

// checkInside reports what has lately failed in any of a cluster's jobs.
func (v *visit) checkInside(ctx context.Context, cluster *rayv1.RayCluster) {
	since := time.Now().Add(-lookBack)
	found := v.askRay(ctx, cluster, "", since)
	if found == nil {
		return
	}

	failures := slices.Concat(found.jobsNotSetUp(), found.failures(since))
	failures = slices.DeleteFunc(failures, func(f failure) bool { return !found.mattersToCluster(f) })
	for _, group := range grouped(failures) {
		where := kindAndName(cluster)
		if run := found.run(group.job); run != nil && run.Submission != "" && group.kind != kindJob {
			where = "job " + plain(run.Submission) + " on " + where
		}
		v.addFailure(group, where)
	}
}

// addFailure drops the finding about a container that was OOMKilled, if the failure tells more of the same kill.
func (v *visit) addFailure(f failure, where string) {
	finding := f.finding(where)
	v.Findings = slices.DeleteFunc(v.Findings, func(other Finding) bool {
		return other.Cause == reasons.OOMKilled && f.cause == OutOfMemory && tellsOfSamePod(other, finding)
	})
	v.record(finding)
}

// failures lists the tasks and actors that have failed since a time.
func (in *inside) failures(since time.Time) []failure {
	var failures []failure
	for _, task := range in.Tasks {
		if f := in.taskFailure(task); f != nil {
			failures = append(failures, *f)
		}
	}
	for _, actor := range in.Actors {
		if f := in.actorFailure(actor); f != nil && !f.time.Before(since) {
			failures = append(failures, *f)
		}
	}
	return failures
}

// jobsNotSetUp lists the jobs that failed for their runtime environment. They have no tasks to show for it.
func (in *inside) jobsNotSetUp() []failure {
	var failures []failure
	for _, run := range in.Runs {
		neverStarted := run.Status == string(rayv1.RayJobFailed) && rayerror.Job{Message: run.Message}.NeverStarted()
		if neverStarted && !in.wasMended(run) {
			failures = append(failures, failure{kind: kindJob, name: run.Submission, time: run.End}.notSetUp(run.Message))
		}
	}
	return failures
}

// mattersToCluster leaves out the failures that their job has got over, or that its author already knows of.
func (in *inside) mattersToCluster(f failure) bool {
	run := in.run(f.job)
	// Serve's replicas and detached actors belong to no running job. Their exceptions are their callers' business.
	outlivedItsJob := run == nil || (!run.End.IsZero() && f.time.After(run.End))
	switch {
	case f.kind == kindJob:
		return true
	case outlivedItsJob:
		return f.cause == OutOfMemory || f.cause == ActorRestarting
	case run.End.IsZero():
		return true
	case run.Submission == "":
		return f.cause != TaskFailed && !in.wasMended(*run) // its terminal has shown an exception, and no verdict is kept
	}
	return run.Status == string(rayv1.RayJobFailed) && !in.wasMended(*run)
}

// wasMended reports whether the same command has since succeeded.
func (in *inside) wasMended(failed ray.Run) bool {
	return slices.ContainsFunc(in.Runs, func(later ray.Run) bool {
		succeeded := later.Status == string(rayv1.RayJobSucceeded)
		return succeeded && later.Entrypoint == failed.Entrypoint && later.Start.After(failed.End)
	})
}

func (in *inside) run(id string) *ray.Run {
	return find(in.Runs, func(run ray.Run) bool { return id != "" && run.ID == id })
}

// find gives the first item that matches, or nil.
func find[T any](items []T, matches func(T) bool) *T {
	if at := slices.IndexFunc(items, matches); at >= 0 {
		return &items[at]
	}
	return nil
}

// podFinder has a cluster's pods.
type podFinder []*corev1.Pod

// at finds a pod by the address that Ray knows it by: its IP, or its DNS name.
func (pods podFinder) at(address string) *corev1.Pod {
	for _, pod := range pods {
		byName := pod.Spec.Hostname != "" && strings.HasPrefix(address, pod.Spec.Hostname+".")
		byHeadService := podstate.IsHead(pod) && strings.Contains(address, "-head-svc.")
		byIP := address != "" && pod.Status.PodIP == address
		if byName || byHeadService || byIP {
			return pod
		}
	}
	return nil
}
