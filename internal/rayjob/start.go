package rayjob

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/validate"
)

// headTries is how often a head may fail before the job does.
const headTries = 4

// initialize brings the cluster up, and then the submitter.
func (p *planner) initialize() {
	// The operator stopped between making the submitter and storing that. The job may long have ended.
	if p.submitter != nil {
		p.status.JobDeploymentStatus = rayv1.JobRunning
		return
	}
	if p.hasTakenItsChoice() {
		p.recordTake()
		return
	}
	if p.mode() == rayv1.SidecarMode {
		p.recordHeadPod()
	}
	if p.sidecarHasRun() {
		p.status.JobDeploymentStatus = rayv1.JobRunning
		p.status.DashboardURL = p.dashboardAddress()
		p.follow()
		return
	}

	p.delay = p.clusterDelay()
	if p.mustInterrupt() {
		p.interrupt()
		return
	}
	p.watchDeadlines()

	switch {
	case p.sidecarsHeadLost():
		p.failForLostHead("The head was lost, and with it the submitter. " + p.delay.Message)
	case p.cluster == nil:
		p.provideCluster()
	case p.clusterIsGone():
		return // it is made anew once it has gone
	case p.namesPoolsCluster():
		return
	case p.headKeepsFailing():
		message := fmt.Sprintf("The head failed %d times and never came up. %s", headTries, p.delay.Message)
		p.fail(rayv1.ReasonSubmissionFailed, message)
	case p.cluster.Status.State == rayv1.ClusterReady:
		p.launch()
	}
}

// provideCluster creates the job's own cluster, or takes one from its pool. A shared one is for its owner to create.
func (p *planner) provideCluster() {
	if p.status.Pool != nil || rayspec.UsesPool(p.spec) {
		p.awaitPool()
		return
	}
	if rayspec.SharesCluster(p.spec) {
		return
	}
	faults := validate.Job(p.job, p.config)
	if len(faults) > 0 {
		p.markInvalid(faults)
		return
	}
	p.createCluster = true
}

// launch moves a job whose cluster is ready on to its submission.
func (p *planner) launch() {
	if p.rayLacksCode() {
		p.awaitCode()
		return
	}
	if p.status.DashboardURL == "" {
		if p.needsSession() && !p.report.Answered() {
			p.awaitAnswer()
			return
		}
		p.recordHead()
		if p.mode() == rayv1.K8sJobMode {
			return // the submitter is made only from a session that is stored
		}
	}

	if p.mode() == rayv1.InteractiveMode {
		p.status.JobDeploymentStatus = rayv1.JobWaiting
		return
	}
	p.status.JobDeploymentStatus = rayv1.JobRunning
	p.createSubmitter = p.mode() == rayv1.K8sJobMode
}

// recordHead takes the dashboard's address and Ray's session into status.
func (p *planner) recordHead() {
	p.status.DashboardURL = p.dashboardAddress()
	if p.needsSession() {
		p.status.RaySession = p.report.Session
		p.status.JobStatusCheckFailureStartTime = nil
		p.recordHeadPod()
	}
}

// recordHeadPod notes the first head that the attempt relies on, to tell later whether that one has gone.
func (p *planner) recordHeadPod() {
	if p.status.HeadPodName == "" && p.head != nil {
		p.status.HeadPodName = p.head.Name
	}
}

// awaitJobID waits for the user to submit an interactive job.
func (p *planner) awaitJobID() {
	p.waitFor(reasons.WaitingForJobID, "submit the job to Ray, and set spec.jobId to its id")
	if p.mustInterrupt() {
		p.interrupt()
		return
	}
	p.watchDeadlines()

	if p.clusterIsGone() && !rayspec.SharesCluster(p.spec) {
		p.failForLostHead("There is no cluster to submit the job to")
		return
	}
	if p.spec.JobID != "" {
		p.status.JobID = p.spec.JobID
		p.status.JobDeploymentStatus = rayv1.JobRunning
	}
}

// needsSession reports whether the job's submitter needs Ray's session, to tell a head that has lost its records.
func (s *snapshot) needsSession() bool {
	return s.mode() != rayv1.InteractiveMode && s.mode() != rayv1.SidecarMode
}

func (s *snapshot) dashboardAddress() string {
	return desired.Builder{Cluster: s.cluster, Config: s.config}.DashboardAddress()
}

// headKeepsFailing reports whether the head of the job's own cluster has used up its tries.
func (s *snapshot) headKeepsFailing() bool {
	if !s.ownsCluster() || meta.IsStatusConditionTrue(s.cluster.Status.Conditions, rayv1.ConditionHeadPodReady) {
		return false
	}
	return s.headFailures() >= headTries
}

// headFailures counts failed head pods, or the failed runs of one of the head's containers if those are more.
func (s *snapshot) headFailures() int32 {
	var failures int32
	if last := s.cluster.Status.Head.LastFailure; last != nil {
		failures = last.Count
	}
	if s.head == nil {
		return failures
	}
	for _, container := range slices.Concat(s.head.Status.InitContainerStatuses, s.head.Status.ContainerStatuses) {
		if !container.Ready && container.State.Running == nil {
			failures = max(failures, container.RestartCount+1)
		}
	}
	return failures
}
