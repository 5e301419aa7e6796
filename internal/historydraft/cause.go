package historydraft

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
)

// maxFindings bounds what is kept for each attempt.
const maxFindings = 12

// NoteDiagnosis takes in the doctor's report about an attempt. job is the RayJob as it was examined, or nil.
func (d *Draft) NoteDiagnosis(number int, report doctor.Report, job *rayv1.RayJob) {
	attempt := d.Attempt(number)
	if attempt == nil {
		return
	}

	// What kept a job from starting is why it ran out of time, and may no longer show once it is being torn down.
	neverRan := job != nil && job.Status.JobStatus == "" && attempt.Outcome == history.Failed
	if neverRan {
		report.Findings = joined(attempt.Findings, report.Findings)
	}
	report.Findings = report.Findings[:min(len(report.Findings), maxFindings)]
	attempt.Findings = report.Findings

	if job != nil && attempt.Outcome == history.Failed {
		blameFailure(attempt, &job.Status)
	}
	if number == d.AttemptCount {
		d.Diagnosis = &report
	}
}

// joined lets a later finding stand in the place of an earlier one like it.
func joined(earlier, later []doctor.Finding) []doctor.Finding {
	all := slices.Clone(earlier)
	for _, finding := range later {
		isLike := func(other doctor.Finding) bool { return other.Cause == finding.Cause && other.Where == finding.Where }
		if at := slices.IndexFunc(all, isLike); at >= 0 {
			all[at] = finding
		} else {
			all = append(all, finding)
		}
	}
	return all
}

// blameFailure gives a failed attempt the most exact cause that is known.
func blameFailure(attempt *history.Attempt, status *rayv1.RayJobStatus) {
	attempt.Cause = status.Reason
	attempt.Message = oneLine(ray.WithoutLog(status.Message))
	blameFinding(attempt)
	blameDisruption(attempt, status.Disruption)
}

// blameCondition says what is wrong with an attempt that is under way, if a condition says that something is.
func blameCondition(attempt *history.Attempt, conditions []metav1.Condition, kind string) {
	attempt.Cause = ""
	attempt.Message = ""
	condition := meta.FindStatusCondition(conditions, kind)
	if condition == nil || reasons.ClassOf(condition.Reason) != reasons.ClassBroken {
		return
	}
	attempt.Cause = condition.Reason
	attempt.Message = oneLine(condition.Message)
	blameFinding(attempt)
}

func blameFinding(attempt *history.Attempt) {
	if len(attempt.Findings) > 0 {
		attempt.Cause = attempt.Findings[0].Cause
		attempt.Message = oneLine(attempt.Findings[0].Problem)
	}
}

func blameDisruption(attempt *history.Attempt, disruption *rayv1.JobDisruption) {
	if disruption != nil {
		attempt.Cause = disruption.Reason
		attempt.Message = oneLine(disruption.Message)
	}
}
