package rayjob

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func finalSteps(p finalPlan) string {
	var steps []string
	if p.deleteSubmitter {
		steps = append(steps, "-submitter")
	}
	if !p.alarm.Next.IsZero() {
		steps = append(steps, "wait")
	}
	if p.warning != nil {
		steps = append(steps, p.warning.Reason)
	}
	if p.removeFinalizer {
		steps = append(steps, "-finalizer")
	}
	return strings.Join(steps, " ")
}

func TestFinalizing(t *testing.T) {
	released := func(s *snapshot) { s.job.Finalizers = nil }
	submitterGoing := func(s *snapshot) { s.submitter.DeletionTimestamp = ago(0) }

	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"running":                       {edits{deleted(0)}, "-submitter wait"},
		"the submitter is deleted once": {edits{deleted(0), submitterGoing}, "wait"},
		"no answer yet":                 {edits{deleted(0), noSubmitter, silent}, "wait"},
		"Ray is down":                   {edits{deleted(0), noSubmitter, down}, "wait"},
		"stopped":                       {edits{deleted(0), noSubmitter, says("STOPPED")}, "-finalizer"},
		"Ray lacks the job":             {edits{deleted(0), noSubmitter, lacks("s")}, "-finalizer"},
		"it may be on its way to Ray":   {edits{deleted(0), noSubmitter, shared, unsent, lacks("s")}, "wait"},
		"it has not arrived":            {edits{deleted(15 * time.Second), noSubmitter, shared, unsent, lacks("s")}, "-finalizer"},
		"complete":                      {edits{deleted(0), complete, silent}, "-submitter -finalizer"},
		"no cluster":                    {edits{deleted(0), noSubmitter, noCluster, silent}, "-finalizer"},
		"undecodable":                   {edits{deleted(0), noSubmitter, undecodable, silent}, "-finalizer"},
		"out of patience":               {edits{deleted(15 * time.Second), noSubmitter}, "FailedToStopJob -finalizer"},
		"a shared cluster gets longer":  {edits{deleted(59 * time.Second), noSubmitter, shared}, "wait"},
		"but only a minute":             {edits{deleted(time.Minute), noSubmitter, shared}, "FailedToStopJob -finalizer"},
		"held by others alone":          {edits{deleted(0), released}, ""},
	} {
		assert.Equal(t, test.want, finalSteps(planFinalizing(running(test.edits))), name)
	}
}
