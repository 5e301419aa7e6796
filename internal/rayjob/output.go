package rayjob

import (
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/joboutput"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Each attempt has an output directory, and the last attempt's files are saved once the job has finished. Nothing is
// deleted until status.output says what became of them, so another operator can read them again.

// outputDashboardPatience is how long an output waits for a way to a head that exists, as for its token.
const outputDashboardPatience = 30 * time.Second

// planOutputDir chooses the directory before anything is built that has to name it.
func (p *planner) planOutputDir() {
	if p.spec.Output == nil || p.status.Output != nil {
		return
	}
	cluster := p.clusterToAwaitOutput()
	if cluster == nil {
		return
	}
	p.status.Output = &rayv1.JobOutputStatus{Directory: rayspec.OutputDir(p.job, cluster)}
	p.setOutput(rayv1.OutputPending, "")
}

// clusterToAwaitOutput is nil if it is too early to choose the directory, or too late for the job to learn of it.
func (p *planner) clusterToAwaitOutput() *rayv1.RayClusterSpec {
	if rayspec.MakesCluster(p.spec) {
		if p.status.JobDeploymentStatus == rayv1.JobInitializing && p.cluster == nil {
			return p.spec.RayClusterSpec
		}
		return nil
	}
	if p.job.Status.JobDeploymentStatus == rayv1.JobInitializing && p.cluster != nil && p.submitter == nil {
		return &p.cluster.Spec
	}
	return nil
}

// planOutput takes a finished job's output one step further.
func (p *planner) planOutput() {
	output := p.status.Output
	if output == nil {
		return
	}
	switch output.State {
	case rayv1.OutputPending:
		p.beginSavingOutput()
	case rayv1.OutputSaving:
		p.awaitSavedOutput()
	case rayv1.OutputOnCluster:
		p.awaitFetchedOutput()
	}
	p.keepOutputForClient()
}

// beginSavingOutput lets a job that was cut short stop first, since it may write a checkpoint.
func (p *planner) beginSavingOutput() {
	end := ptr.Deref(p.status.EndTime, metav1.Time{})
	if p.notSeenToStop() && p.alarm.Await(end.Add(stopPatience), p.now) {
		return
	}
	if p.status.JobStatus == "" {
		p.setOutput(rayv1.OutputEmpty, "the job was not seen to start")
		return
	}
	p.setOutput(rayv1.OutputSaving, "")
}

func (p *planner) awaitSavedOutput() {
	switch {
	case p.output.Done:
		p.takeOutputReport()
	case p.outputIsGone():
		p.setOutput(rayv1.OutputLost, "the output was lost with the cluster or its head")
	case p.outputErr != nil:
		p.awaitWayToOutput()
	}
}

func (p *planner) takeOutputReport() {
	report := p.output
	switch {
	case errors.Is(report.Err, joboutput.ErrLost):
		p.setOutput(rayv1.OutputLost, report.Err.Error())
	case report.Err != nil:
		p.setOutput(rayv1.OutputOnCluster, report.Err.Error())
	case report.Package == "":
		p.setOutput(rayv1.OutputEmpty, report.Gaps)
	default:
		p.setOutput(rayv1.OutputSaved, report.Gaps)
		p.status.Output.Package = report.Package
		p.status.Output.Files = int32(report.Files)
		p.status.Output.Bytes = report.Bytes
	}
}

func (p *planner) awaitWayToOutput() {
	if p.now.Before(p.outputChanged().Add(outputDashboardPatience)) {
		p.alarm.At(p.now.Add(dashboardCheck))
		return
	}
	p.setOutput(rayv1.OutputOnCluster, p.outputErr.Error())
}

// awaitFetchedOutput leaves an output on the cluster for as long as that exists, so that it can be fetched again.
func (p *planner) awaitFetchedOutput() {
	if !p.outputIsGone() {
		return
	}
	if rayspec.OutputFetched(p.job) {
		p.setOutput(rayv1.OutputFetched, p.status.Output.Message)
		return
	}
	p.setOutput(rayv1.OutputLost, "nobody fetched it before the cluster or its head went, and "+p.status.Output.Message)
}

// keepOutputForClient sets keptUntil while a deletion could take the output from a client that has yet to fetch it.
func (p *planner) keepOutputForClient() {
	output := p.status.Output
	output.KeptUntil = nil

	endangers := func(rule rayv1.DeletionRule) bool { return p.hasEffect(rule.Policy) && destroys(rule.Policy, output) }
	if rayspec.OutputFetched(p.job) || !slices.ContainsFunc(p.deletionRules(), endangers) {
		return
	}
	until := p.outputChanged().Add(rayspec.OutputKeep(p.spec))
	if p.alarm.Await(until, p.now) {
		output.KeptUntil = &metav1.Time{Time: until}
	}
}

// destroys reports whether a deletion leaves no way to an output. Only the RayJob names a saved one.
func destroys(policy rayv1.DeletionPolicyType, output *rayv1.JobOutputStatus) bool {
	if output.State == rayv1.OutputSaved {
		return policy == rayv1.DeleteSelf
	}
	return output.State == rayv1.OutputOnCluster
}

// sparingOutput is as much of a due deletion as the output allows now. It goes by the stored status too, so that no
// deletion comes before the write that says where the output is.
func (p *planner) sparingOutput(due rayv1.DeletionPolicyType) rayv1.DeletionPolicyType {
	output := p.status.Output
	if rayspec.OutputIsDue(&p.job.Status) {
		return rayv1.DeleteNone
	}
	if output == nil || output.KeptUntil == nil || !destroys(due, output) {
		return due
	}
	if output.State == rayv1.OutputSaved {
		return rayv1.DeleteCluster
	}
	return rayv1.DeleteNone
}

func (p *planner) setOutput(state rayv1.OutputState, message string) {
	p.status.Output.State = state
	p.status.Output.Message = clip.Text(message, maxMessage)
	p.status.Output.LastTransitionTime = p.timestamp()
}

func (p *planner) outputChanged() time.Time {
	return ptr.Deref(p.status.Output.LastTransitionTime, metav1.Time{}).Time
}
