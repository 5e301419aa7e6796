package recorder

import (
	"context"
	"errors"
	"log/slog"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/historydraft"
	"github.com/heliostat/heliostat/internal/historypull"
	"github.com/heliostat/heliostat/internal/historystore"
)

// collectVisit enters in the record what a visit has found, if one has ended.
func (r *run) collectVisit(ctx context.Context) {
	v := r.visit
	if v == nil {
		return
	}
	select {
	case <-v.done:
		r.visit = nil
	default:
		return
	}

	if v.pulled.Mask != nil {
		r.secrets.ofJobs = v.pulled.Mask
	}
	if attempt := r.draft.Attempt(v.attempt); attempt != nil && v.pulled.State != nil {
		attempt.Ray = v.pulled.State
	}
	if v.gaveWay {
		return
	}
	r.collectDiagnosis(v)

	isNewSession := errors.Is(v.pullError, historypull.ErrNewSession)
	if v.pull && !v.isShared {
		r.draft.NoteUsed(v.pulled.Used, time.Now())
	}
	if isNewSession && v.attempt == r.schedule.attempt && r.noteNewSession(ctx, v) {
		return // the next visit takes the snapshot, if one is wanted
	}

	headFailed := v.hadHead && v.pullError != nil && !isNewSession
	if headFailed {
		r.metrics.failedPulls.Inc()
		why := r.secrets.hide(v.pullError.Error())
		slog.Warn("A pull from Ray was incomplete", "namespace", r.namespace, "name", r.name, "error", why)
	}
	r.schedule.ended(v.order, headFailed)
}

// noteNewSession reports whether the new session is to be pulled.
func (r *run) noteNewSession(ctx context.Context, v *visit) bool {
	attempt := r.draft.Latest()
	switch {
	case v.job == nil && attempt.End.IsZero():
		r.draft.NoteNewSession(time.Now())
		return true
	case v.job == nil || wasGivenTo(v.job, attempt.Ray.Session):
		r.schedule.isForgotten = true
		return false
	}

	// The head was replaced while the job waited, and the attempt goes on. What was pulled has nothing of the job.
	if r.Store.DeleteAttempt(ctx, historystore.Attempt{Key: r.key(), Number: attempt.Number}) != nil {
		return false // the next pull finds the same
	}
	attempt.Ray = nil
	r.schedule.pulling = nil
	r.schedule.visited = time.Time{}
	return true
}

func wasGivenTo(job *rayv1.RayJob, session string) bool {
	if job.Status.RaySession != "" {
		return job.Status.RaySession == session
	}
	return job.Status.JobStatus != ""
}

func (r *run) collectDiagnosis(v *visit) {
	if v.skipped != "" {
		r.draft.SetCut("diagnosis", v.skipped)
	}
	if v.report == nil {
		return
	}
	r.draft.ClearCut("diagnosis")

	// A routine diagnosis that ends after its attempt may have seen the pods being taken away.
	attempt := r.draft.Attempt(v.attempt)
	if attempt == nil || (v.depth != historypull.Last && !attempt.End.IsZero()) {
		return
	}
	if !r.secrets.isComplete {
		for i := range v.report.Findings {
			v.report.Findings[i].Log = nil
		}
	}
	for _, stream := range r.secrets.masks() {
		historydraft.HideInReport(v.report, stream)
	}
	r.draft.NoteDiagnosis(v.attempt, *v.report, v.job)

	isFinal := (v.depth == historypull.Last && v.ending != "") || (v.job == nil && v.snapshot != "" && !attempt.End.IsZero())
	if isFinal && v.attempt == r.schedule.attempt {
		r.schedule.hasVerdict = true
	}
}
