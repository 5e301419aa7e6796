package rayjob

import (
	"cmp"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
)

const (
	// lateSubmission is how long after a job's end its dying submitter could still submit it.
	lateSubmission = time.Minute
	// submitPatience is about as long as submit.py repeats a submission that Ray answers with errors.
	submitPatience = time.Minute
)

// instructRay has the poller submit, follow or stop the job in the background. A nil order ends the polling.
func (r *reconciler) instructRay(job *rayv1.RayJob, order *raypoll.JobOrder) {
	key := client.ObjectKeyFromObject(job)
	if order == nil {
		r.poller.Forget(key)
		return
	}
	r.poller.Follow(key, *order)
}

// planOrder is the stored order with its address. It is nil if Ray cannot be asked, or need not be.
func planOrder(s *snapshot) *raypoll.JobOrder {
	order := s.storedOrder()
	if order == nil || s.dashboardErr != nil || s.neverReachedRay() {
		return nil
	}
	order.Dashboard = s.dashboard
	return order
}

// orderWithoutHead has the poller keep what it has read of the log, while there is no head to ask. It may be nil.
func (s *snapshot) orderWithoutHead() *raypoll.JobOrder {
	status := &s.job.Status
	noHead := s.cluster == nil || s.dashboardErr != nil
	needsLog := status.JobDeploymentStatus == rayv1.JobRunning || status.SavingResult
	if !noHead || !needsLog {
		return nil
	}
	return s.orderToFollow()
}

// storedOrder is what the poller should do for the job, or nil. It follows from the stored status and never
// from a plan, so Ray is not told anything that a restart would forget.
func (s *snapshot) storedOrder() *raypoll.JobOrder {
	if s.cluster == nil || s.job.DecodeError != "" {
		return nil
	}
	order := s.orderOfStage()
	if s.job.Status.SavingResult {
		order = cmp.Or(order, s.orderToFollow())
		order.WantLog = true
	}
	return order
}

func (s *snapshot) orderOfStage() *raypoll.JobOrder {
	status := &s.job.Status
	switch {
	case s.job.DeletionTimestamp != nil || finished(status) || tearingDown(status):
		return s.orderToStop()
	case status.JobDeploymentStatus == rayv1.JobRunning:
		return s.orderWhileRunning()
	case status.JobDeploymentStatus == rayv1.JobInitializing:
		return s.orderWhileInitializing()
	}
	return nil
}

func (s *snapshot) orderToFollow() *raypoll.JobOrder {
	return &raypoll.JobOrder{
		Attempt:   string(s.job.UID) + "/" + s.job.Status.RayClusterName,
		ID:        s.job.Status.JobID,
		Session:   s.job.Status.RaySession,
		EnvSecret: s.job.Spec.EnvSecret,
	}
}

func (s *snapshot) orderToStop() *raypoll.JobOrder {
	if !s.mayBeRunning() {
		return nil
	}
	order := s.orderToFollow()
	order.Stop = true
	return order
}

func (s *snapshot) orderWhileRunning() *raypoll.JobOrder {
	order := s.orderToFollow()
	if s.expectsReceipt() {
		order.Receipt = desired.JobBuilder{Job: s.job}.Receipt()
	}
	if s.job.Status.JobStatus == rayv1.RayJobFailed {
		return order // the report tells which nodes have died
	}
	if ray.Ended(s.job.Status.JobStatus) && order.Receipt != "" {
		return order
	}
	if ray.Ended(s.job.Status.JobStatus) {
		return nil
	}
	if s.job.Spec.Stop || s.job.Spec.Suspend || s.overdue(s.activeDeadline()) {
		return order // Ray is told to stop once the attempt's end is stored
	}
	if s.job.Status.JobStatus == "" || s.job.Status.JobStatus == "PENDING" {
		order.Code = s.storedCode()
	}
	if s.job.Status.JobStatus == "" && s.operatorSubmits() {
		order.Submit = desired.JobBuilder{Job: s.job}.Request()
	}
	if order.Submit != "" && s.mode() == rayv1.K8sJobMode {
		order.SubmitPatience = submitPatience
	}
	return order
}

// operatorSubmits reports whether it is for the operator to send the job to Ray.
func (s *snapshot) operatorSubmits() bool {
	return s.mode() == rayv1.HTTPMode || desired.IsFollower(s.submitter)
}

func (s *snapshot) orderWhileInitializing() *raypoll.JobOrder {
	// A sidecar submits as soon as its head is up.
	if s.mode() == rayv1.SidecarMode && s.headHasAddress() {
		return s.orderToFollow()
	}
	if !s.needsSession() || s.cluster.Status.State != rayv1.ClusterReady || s.namesPoolsCluster() {
		return nil
	}
	withoutJob := s.orderToFollow()
	withoutJob.ID = ""
	withoutJob.Code = s.storedCode()
	return withoutJob
}

// neverReachedRay reports whether Ray lacks a job that ended too long ago for its submitter to submit it now.
func (s *snapshot) neverReachedRay() bool {
	end := s.job.Status.EndTime
	tooLate := end != nil && s.now.After(end.Add(lateSubmission))
	return tooLate && !s.job.Status.SavingResult && s.report.Answered() && s.report.Job == nil
}
