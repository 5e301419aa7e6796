package plugin

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/history"
)

// diagnoseGone gives the recorded diagnosis of an object that no longer exists, or of an ID. Without one it returns notFound.
func (a *app) diagnoseGone(ctx context.Context, name, format string, notFound error) error {
	wanted, _ := parseRun(name)
	run := a.recallNamed(ctx, wanted)
	if run == nil {
		return notFound
	}
	a.sayFromHistory("the last diagnosis", run)
	return a.printReport(format, recordedReport(run.Record))
}

// recordedReport has the outcome at the top of its tree, since the diagnosis may be from before the end.
func recordedReport(run *history.Record) doctor.Report {
	report := doctor.Report{Findings: recordedFindings(run)}
	top := doctor.Node{Kind: run.Kind, Name: run.Name}
	if run.Diagnosis != nil && run.Diagnosis.Tree != nil {
		top = *run.Diagnosis.Tree
		report.Unchecked = run.Diagnosis.Unchecked
	}

	top.State = outcomeWithCause(run.Outcome, run.Cause)
	switch run.Outcome {
	case history.Failed:
		top.Health = doctor.Broken
	case history.Succeeded:
		top.Health = doctor.Healthy
	case history.Running:
		top.Health = cmp.Or(top.Health, doctor.Waiting)
	default:
		top.Health = doctor.Off
	}
	report.Tree = &top

	mayHaveFailed := run.Outcome == history.Failed || run.Outcome == history.Unknown
	if mayHaveFailed && len(report.Findings) == 0 {
		report.Findings = []doctor.Finding{findingOfOutcome(run)}
	}
	return report
}

// findingOfOutcome keeps a run that has no diagnosis from passing for a healthy one.
func findingOfOutcome(run *history.Record) doctor.Finding {
	problem := run.Message
	if run.Outcome == history.Unknown {
		problem = "Its end was not recorded, so it may have failed."
	}
	return doctor.Finding{
		Cause:   cmp.Or(run.Cause, string(run.Outcome)),
		Where:   target{kind: run.Kind, name: run.Name}.String(),
		Problem: problem,
		Cure:    "Read the rest of the record with `kubectl ray history`.",
	}
}

// recordedFindings has none for a run that got over them and succeeded.
func recordedFindings(run *history.Record) []doctor.Finding {
	switch {
	case run.Outcome == history.Succeeded:
	case run.Diagnosis != nil && len(run.Diagnosis.Findings) > 0:
		return run.Diagnosis.Findings
	case len(run.Attempts) > 0 && len(run.Attempts[len(run.Attempts)-1].Findings) > 0:
		return run.Attempts[len(run.Attempts)-1].Findings
	}
	return []doctor.Finding{}
}

// addRecordedFindings adds what was found while an object still had a head.
func (a *app) addRecordedFindings(ctx context.Context, object client.Object, report *doctor.Report) {
	if a.history == nil || !a.lacksHead(ctx, targetOf(object).String()) {
		return
	}
	run := a.recallObject(ctx, object)
	if run == nil {
		return
	}

	// A job that has ended has nothing left to mend, so what ended it comes first.
	recorded := recordedFindings(run.Record)
	findings := withOthers(report.Findings, recorded)
	if job, isJob := object.(*rayv1.RayJob); isJob && job.Status.EndTime != nil {
		findings = withOthers(recorded, report.Findings)
	}
	if len(recorded) == 0 || equality.Semantic.DeepEqual(findings, report.Findings) {
		return
	}
	report.Findings = findings
	a.sayFromHistory("what was found before the head went, in the diagnosis", run)
}

// withOthers adds the findings that are about something else than the first ones.
func withOthers(first, others []doctor.Finding) []doctor.Finding {
	all := slices.Clone(first)
	for _, other := range others {
		isSame := func(finding doctor.Finding) bool { return finding.Cause == other.Cause && finding.Where == other.Where }
		if !slices.ContainsFunc(first, isSame) {
			all = append(all, other)
		}
	}
	return all
}

// lacksHead is false if that cannot be told.
func (a *app) lacksHead(ctx context.Context, name string) bool {
	cluster, err := a.clusterOf(ctx, name)
	if err != nil {
		return isGone(err)
	}
	heads, err := a.podsOf(ctx, cluster, rayv1.NodeTypeHead)
	return err == nil && !slices.ContainsFunc(heads, func(pod corev1.Pod) bool { return takesCommands(&pod) })
}
