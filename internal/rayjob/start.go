package rayjob

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// headTries is how often a head may fail before the job does.
const headTries = 4

// initialize brings the cluster up, and then the submitter.
func (p *planner) initialize() {
	// The operator stopped between making the submitter and saying so. The job may long have ended.
	if p.submitter != nil {
		p.status.JobDeploymentStatus = rayv1.JobRunning
		return
	}
	// A sidecar submits as soon as its head is up, whether or not the workers are.
	if p.mode == rayv1.SidecarMode && (p.report.Job != nil || p.sidecarEnd() != nil) {
		p.status.JobDeploymentStatus, p.status.DashboardURL = rayv1.JobRunning, p.dashboardAddress()
		p.follow()
		return
	}
	if p.delay = p.clusterDelay(); p.interrupted() {
		return
	}
	switch {
	case p.mode == rayv1.SidecarMode && p.sidecarsHeadLost():
		p.fail(rayv1.ReasonAppFailed, "The head was lost, and with it the submitter. "+p.delay.message)
	case p.cluster == nil && !rayspec.SharesCluster(p.spec):
		p.createCluster = !p.refused()
	case p.cluster == nil:
	case p.ownsCluster() && p.headFailures() >= headTries && !meta.IsStatusConditionTrue(p.cluster.Status.Conditions, rayv1.ConditionHeadPodReady):
		p.fail(rayv1.ReasonSubmissionFailed, fmt.Sprintf("The head failed %d times and never came up. %s", headTries, p.delay.message))
	case p.cluster.Status.State == rayv1.ClusterReady:
		p.launch()
	}
}

// launch first stores Ray's session, so that whoever submits can tell a head that has lost its records.
func (p *planner) launch() {
	if p.status.DashboardURL == "" {
		if p.mode != rayv1.InteractiveMode && p.mode != rayv1.SidecarMode {
			if p.outage() {
				return
			}
			p.status.RaySession = p.report.Session
		}
		if p.status.DashboardURL = p.dashboardAddress(); p.mode == rayv1.K8sJobMode {
			return
		}
	}
	p.status.JobDeploymentStatus, p.createSubmitter = rayv1.JobRunning, p.mode == rayv1.K8sJobMode
	if p.mode == rayv1.InteractiveMode {
		p.status.JobDeploymentStatus = rayv1.JobWaiting
	}
}

func (s *snapshot) dashboardAddress() string {
	return desired.Builder{Cluster: s.cluster, Config: s.config}.DashboardAddress()
}

func (s *snapshot) headFailures() (failures int32) {
	if last := s.cluster.Status.Head.LastFailure; last != nil {
		failures = last.Count
	}
	if s.head != nil {
		for _, container := range slices.Concat(s.head.Status.InitContainerStatuses, s.head.Status.ContainerStatuses) {
			if !container.Ready && container.State.Running == nil {
				failures = max(failures, container.RestartCount+1)
			}
		}
	}
	return failures
}

// clusterDelay is why the cluster is not ready, in the cluster's own words. It is empty if it is.
func (s *snapshot) clusterDelay() cause {
	name := s.job.Status.RayClusterName
	if s.cluster == nil && rayspec.SharesCluster(&s.job.Spec) {
		return cause{"RayClusterNotFound", "RayCluster " + name + " does not exist: create it, or correct spec.clusterSelector"}
	}
	var ready *metav1.Condition
	if s.cluster != nil {
		ready = meta.FindStatusCondition(s.cluster.Status.Conditions, rayv1.ConditionReady)
	}
	if ready = cmp.Or(ready, &metav1.Condition{Reason: "Starting", Message: "it is being created"}); ready.Status == metav1.ConditionTrue {
		return cause{}
	}
	return cause{ready.Reason, "RayCluster " + name + " is not ready: " + ready.Message}
}
