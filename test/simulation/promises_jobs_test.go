package simulation

import (
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
)

// checkNewRun goes by the cluster as well as the id, since each attempt has a cluster of its own.
func (h *head) checkNewRun(id string) {
	h.once("job %s ran", id)
	h.once("the attempt on %s ran a job", h.process.cluster)
}

// checkJob looks for an attempt's result as soon as status stops waiting for it. The store is locked.
func (r *run) checkJob(c change) {
	if c.before == nil {
		r.once("RayJob %s was made", c.after.GetName())
		r.checkConcurrency(c.after)
		return
	}
	before := statusOf[rayv1.RayJobStatus](c.before)
	after := statusOf[rayv1.RayJobStatus](c.after)
	if !owesResult(before) || owesResult(after) {
		return
	}

	attempt := after
	if after.JobID != before.JobID {
		attempt = before
	}
	if attempt.JobStatus != "" && !gaveUpSaving(after) {
		r.checkResult(c.after.GetName(), attempt)
	}
}

func owesResult(status *rayv1.RayJobStatus) bool {
	return status.SavingResult || status.JobDeploymentStatus == rayv1.JobRunning
}

// gaveUpSaving reports whether status admits that the result is lost, after writes have failed for two minutes.
func gaveUpSaving(status *rayv1.RayJobStatus) bool {
	notSaved := meta.FindStatusCondition(status.Conditions, rayv1.ConditionResultNotSaved)
	return notSaved != nil && time.Since(notSaved.LastTransitionTime.Time) >= 2*time.Minute
}

func (r *run) checkResult(job string, attempt *rayv1.RayJobStatus) {
	var data map[string]string
	if result := r.store.find("ConfigMap", job+"-result"); result != nil {
		data = typed[corev1.ConfigMap](result).Data
	}
	if data["jobId"] != attempt.JobID {
		r.broke("the result of job %s was not saved", attempt.JobID)
		return
	}

	log := data[desired.ResultLogKey]
	ranToItsEnd := ray.Ended(attempt.JobStatus) && attempt.JobStatus != "STOPPED"
	if !ranToItsEnd || attempt.RayJobInfo.ExitCode == nil || strings.Contains(log, lastLine) {
		return
	}
	h, _ := r.past.headOfJob.Load(attempt.JobID)
	admitsIt := strings.HasSuffix(log, "]")
	if !admitsIt || !h.(*head).wasOutOfReachSince(attempt.RayJobInfo.EndTime.Time) {
		r.broke("the saved log of job %s lacks its end: %q", attempt.JobID, log)
	}
}

// wasOutOfReachSince excuses a log that is cut short. A few failed calls are no excuse.
func (h *head) wasOutOfReachSince(moment time.Time) bool {
	const manyFailures = 5
	h.mutex.Lock()
	defer h.mutex.Unlock()
	first, _ := slices.BinarySearchFunc(h.failedCalls, moment, time.Time.Compare)
	return h.disrupted.Load() || !h.lastHang.Before(moment) || len(h.failedCalls)-first >= manyFailures
}

// checkSubmittersEnded is for when every job has long ended.
func (r *run) checkSubmittersEnded() {
	for _, p := range r.world.reachableProcesses() {
		if p.submitter != nil {
			r.broke("the submitter %s still runs", p.name)
		}
	}
	for _, job := range each[batchv1.Job](r.store, "Job") {
		if len(job.Status.Conditions) == 0 {
			r.broke("the Job %s has not ended", job.Name)
		}
	}
}
