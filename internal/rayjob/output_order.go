package rayjob

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

func (s *snapshot) savesOutput() bool {
	output := s.job.Status.Output
	return output != nil && output.State == rayv1.OutputSaving && s.job.DeletionTimestamp == nil
}

// outputIsGone reports whether the cluster has gone, or has no head. Whether a new head has the job is for Ray to say.
func (s *snapshot) outputIsGone() bool {
	if s.clusterIsGone() {
		return true
	}
	// A client cannot ask a node that is gone, whereas the operator may still find files on the others.
	if s.job.Status.Output.State == rayv1.OutputOnCluster {
		return s.attemptsHead == nil
	}
	return s.head == nil
}

// observeOutput finds the way to an output that is being saved, and reads how far that has come.
func (r *reconciler) observeOutput(ctx context.Context, s *snapshot) {
	if !s.savesOutput() {
		return
	}
	s.output = r.outputs.Latest(client.ObjectKeyFromObject(s.job), rayspec.OutputInLogs(s.job))
	if !s.outputIsGone() {
		s.outputDashboard, s.outputErr = r.heads.Dashboard(ctx, s.cluster, s.head)
	}
}

// orderOutput has the output saved in the background, for as long as the stored status says Saving.
func (r *reconciler) orderOutput(s *snapshot) {
	key := client.ObjectKeyFromObject(s.job)
	if !s.savesOutput() {
		r.outputs.Forget(key)
		return
	}
	if s.outputIsGone() || s.outputErr != nil {
		return
	}
	r.outputs.Follow(key, raypoll.OutputOrder{
		Dashboard: s.outputDashboard,
		JobID:     s.job.Status.JobID,
		Dir:       rayspec.OutputInLogs(s.job),
	})
}

// announceOutput warns once of an output that was not saved, since no client may be there to see its status.
func (r *reconciler) announceOutput(job *rayv1.RayJob, status *rayv1.RayJobStatus) {
	output := status.Output
	if output == nil || !rayspec.OutputIsDue(&job.Status) {
		return
	}
	if output.State == rayv1.OutputOnCluster || output.State == rayv1.OutputLost {
		r.events.Warning(job, reasons.OutputNotSaved, output.Message)
	}
}
