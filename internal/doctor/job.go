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
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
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

	before := len(v.Findings)
	v.addCluster(ctx, node, status.RayClusterName, "")
	if status.JobDeploymentStatus == rayv1.JobComplete {
		v.Findings = v.Findings[:before] // the cluster of a complete job no longer matters
		return node
	}
	v.addSubmitters(ctx, node, job)

	awaited := condition(status.Conditions, rayv1.ConditionComplete)
	switch {
	case node.Health == Broken:
		v.add(v.whyFailed(ctx, job))
	case !v.foundSince(before) && isBroken(awaited.Reason):
		v.addReason(kindAndName(job), awaited.Reason, awaited.Message)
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

// whyFailed shows the saved log, if there is one, in place of the piece that Ray puts in its message.
func (v *visit) whyFailed(ctx context.Context, job *rayv1.RayJob) Finding {
	result := &corev1.ConfigMap{}
	_ = v.get(ctx, desired.ResultName(job.Name), result)

	cause := job.Status.Reason
	if job.Status.Disruption != nil {
		cause = reasons.Disrupted
	}
	problem := ray.WithoutLog(job.Status.Message)
	return Finding{
		Cause:   cause,
		Where:   kindAndName(job),
		Problem: problem,
		Log:     lastLines(result.Data[desired.ResultLogKey]),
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
