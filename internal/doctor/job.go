package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/demand"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

func (v *visit) examineJob(ctx context.Context, job *rayv1.RayJob) *Node {
	status := &job.Status
	node := &Node{
		Kind:   rayv1.KindRayJob,
		Name:   job.Name,
		State:  cmp.Or(string(status.JobDeploymentStatus), reasons.New),
		Health: healthAt(status.JobDeploymentStatus),
	}
	if status.JobStatus != "" {
		node.State += ", and Ray says " + string(status.JobStatus)
	}
	if status.Disrupted > 0 {
		node.State += fmt.Sprintf(" (attempt %d, %d disrupted)", status.Attempt, status.Disrupted)
	}

	wasStopped := status.JobDeploymentStatus == rayv1.JobFailed && status.Reason == rayv1.ReasonStopped
	if wasStopped {
		node.State = rayv1.ReasonStopped
		node.Health = Off
	}

	v.job = job
	before := len(v.Findings)
	cluster := v.addCluster(ctx, node, status.RayClusterName, "")
	if status.JobDeploymentStatus == rayv1.JobComplete || wasStopped {
		v.Findings = v.Findings[:before] // the cluster of such a job no longer matters
		return node
	}
	if node.Health == Broken && failedByItself(job) {
		v.Findings = v.Findings[:before] // what has become of its cluster since is not why it failed
	}
	if waitsForPool(job) {
		v.addAwaitedPool(ctx, node, job)
	}
	v.addSubmitters(ctx, node, job)
	v.addDemands(node, demand.OfJob(&job.Spec, status))

	if node.Health == Broken {
		v.checkFailedJob(ctx, job, cluster)
	} else {
		v.checkUnfinishedJob(ctx, job, cluster, before)
	}
	v.checkOverridden(job, status.Conditions)
	return node
}

func healthAt(stage rayv1.JobDeploymentStatus) Health {
	switch stage {
	case rayv1.JobRunning, rayv1.JobComplete:
		return Healthy
	case rayv1.JobFailed, rayv1.JobValidationFailed:
		return Broken
	case rayv1.JobSuspended:
		return Off
	}
	return Waiting
}

// addSubmitters examines the job's submitter pods that have not ended.
func (v *visit) addSubmitters(ctx context.Context, node *Node, job *rayv1.RayJob) {
	var pods corev1.PodList
	v.list(ctx, "pods", &pods, client.MatchingLabels{
		rayv1.LabelOriginKind: rayv1.KindRayJob,
		rayv1.LabelOriginName: job.Name,
	})

	place := podPlace{where: "the submitter of " + kindAndName(job)}
	for i := range pods.Items {
		pod := &pods.Items[i]
		hasExited := podstate.Exit(pod, desired.SubmitterContainerOf(&job.Spec)) != nil
		if hasExited && pod.Spec.RestartPolicy != corev1.RestartPolicyOnFailure {
			continue // only a sidecar keeps the pod running
		}
		if pod.Status.Phase == corev1.PodPending || podstate.Running(pod) {
			node.Children = append(node.Children, v.examinePod(ctx, pod, place))
		}
	}
}

// checkUnfinishedJob reports what holds a job up, and what has failed inside it. before is the number of findings that
// there were before its cluster's.
func (v *visit) checkUnfinishedJob(ctx context.Context, job *rayv1.RayJob, cluster *rayv1.RayCluster, before int) {
	where := kindAndName(job)
	awaited := condition(job.Status.Conditions, rayv1.ConditionComplete)
	stage := job.Status.JobDeploymentStatus
	needsCluster := !job.Spec.Suspend && !job.Spec.Stop && stage != rayv1.JobRetrying && healthAt(stage) != Off
	if cluster != nil && IsOff(&cluster.Status) && needsCluster {
		problem := "The job cannot run while " + kindAndName(cluster) + " is suspended."
		v.add(Finding{Cause: ClusterSuspended, Where: where, Problem: problem})
		return
	}

	reason := awaited.Reason
	if reason == reasons.RayUnreachable && cluster != nil && !headIsReady(cluster) {
		reason = reasons.HeadNotReady
	}
	// The job passes on the reason of a cluster whose workers have died with their head.
	wasExamined := cluster != nil && causeOf(reason) == Crash && len(v.pods[cluster.Name]) > 0
	if !v.foundSince(before) && isBroken(reason) && !wasExamined {
		v.addReason(where, reason, awaited.Message)
	}

	if stage != rayv1.JobRunning {
		return
	}
	if cluster != nil && !rayspec.SharesCluster(&job.Spec) {
		v.checkOOMKills(cluster)
	}
	for _, f := range v.failuresOfJob(ctx, job, cluster) {
		v.addFailure(f, where)
	}
}

// examineCronJob also examines the latest of its jobs.
func (v *visit) examineCronJob(ctx context.Context, cron *rayv1.RayCronJob) *Node {
	ready := condition(cron.Status.Conditions, rayv1.ConditionReady)
	node := &Node{
		Kind:   rayv1.KindRayCronJob,
		Name:   cron.Name,
		State:  cmp.Or(ready.Reason, reasons.New),
		Health: Healthy,
	}
	switch {
	case cron.Spec.Suspend:
		node.Health = Off
	case ready.Status == metav1.ConditionFalse:
		node.Health = Broken
		v.addReason(kindAndName(cron), ready.Reason, ready.Message)
	}

	var jobs rayv1.RayJobList
	v.list(ctx, "jobs", &jobs, client.MatchingLabels{rayv1.LabelCronJob: cron.Name})
	if len(jobs.Items) == 0 {
		return node
	}
	latest := slices.MaxFunc(jobs.Items, func(a, b rayv1.RayJob) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	node.Children = append(node.Children, v.examineJob(ctx, &latest))
	return node
}
