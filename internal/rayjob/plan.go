package rayjob

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/validate"
)

// dashboardCheck is how often a job that has no way to Ray looks for one. No event tells of a token's return.
const dashboardCheck = 3 * time.Second

// plan is one step of a job's life. The writes come first, and the new stage is stored if they succeed.
type plan struct {
	status *rayv1.RayJobStatus
	// delay says what an unfinished job is waiting for.
	delay cause.Cause
	alarm alarm.Alarm

	// The writes, in the order in which act makes them.
	result          map[string]string
	applyService    bool
	applyPodGroup   *unstructured.Unstructured
	deletePodGroup  bool
	createCluster   bool
	takeCluster     *rayv1.RayCluster
	createSubmitter bool
	deleteSubmitter bool
	// deleteSubmitterPod is a pod whose submitter has failed, and which a sidecar keeps running.
	deleteSubmitterPod *corev1.Pod
	deletion           rayv1.DeletionPolicyType
}

// planner fills a plan in. It reads the snapshot, whose job has the stored status, and writes only to the plan.
type planner struct {
	*snapshot
	*plan
	spec *rayv1.RayJobSpec
}

func newPlanner(s *snapshot, status *rayv1.RayJobStatus) *planner {
	return &planner{
		snapshot: s,
		plan:     &plan{status: status.DeepCopy()},
		spec:     &s.job.Spec,
	}
}

// planJob plans the next step of a job that is not being deleted.
func planJob(s *snapshot) *plan {
	p := newPlanner(s, &s.job.Status)
	if s.cluster != nil && !finished(p.status) {
		p.status.RayClusterStatus = s.cluster.Status
	}
	p.advance()
	p.planOutputDir()
	p.planResult()
	p.planService()
	p.planPodGroup()
	p.scheduleChecks()
	p.setConditions()
	p.countUsage()
	return p.plan
}

// planRefused keeps a job in its stage after a write of its plan was refused, and says why.
func planRefused(s *snapshot, refused *plan, refusal cause.Cause) *plan {
	p := newPlanner(s, refused.status)
	p.status.JobDeploymentStatus = s.job.Status.JobDeploymentStatus
	p.status.Conditions = slices.Clone(s.job.Status.Conditions)
	p.delay = refusal
	p.alarm = refused.alarm
	p.setConditions()
	return p.plan
}

// advance does the work of the job's stage.
func (p *planner) advance() {
	stage := p.status.JobDeploymentStatus
	switch {
	case p.job.DecodeError != "" && p.status.StartTime != nil:
		p.waitFor(reasons.InvalidRayJobSpec, validate.Job(p.job, p.config).String())
	case stage == rayv1.JobInitializing:
		p.initialize()
	case stage == rayv1.JobWaiting:
		p.awaitJobID()
	case stage == rayv1.JobRunning:
		p.follow()
	case tearingDown(p.status):
		p.tearDown()
	case finished(p.status):
		p.cleanUp()
	case p.status.RayClusterName == "" || stage == "":
		p.beginAttempt()
	}
}

// planService keeps the job's Service from when the job runs, for as long as it has its cluster.
func (p *planner) planService() {
	stored := &p.job.Status
	hasRun := finished(stored) && stored.DashboardURL != ""
	if stored.JobDeploymentStatus == rayv1.JobRunning || hasRun {
		p.applyService = p.ownsCluster() && !p.clusterIsGone() && p.job.DecodeError == ""
	}
}

// waitFor records what the job is waiting for.
func (p *planner) waitFor(reason, message string) { p.delay = *cause.New(reason, message) }

// scheduleChecks sets the alarm for the changes that cause no event.
func (p *planner) scheduleChecks() {
	if p.dashboardErr != nil && !finished(p.status) {
		p.alarm.At(p.now.Add(dashboardCheck))
	}

	// The polling for a late submission ends at the first look after its time is up.
	end := p.job.Status.EndTime
	if end != nil && p.mayBeRunning() && p.now.Before(end.Add(lateSubmission)) {
		p.alarm.At(end.Add(lateSubmission + time.Second))
	}
}

// builder builds children for the job as it is once it has a planned status.
func (s *snapshot) builder(status *rayv1.RayJobStatus) desired.JobBuilder {
	job := *s.job
	job.Status = *status
	return desired.JobBuilder{Job: &job, Config: s.config}
}
