package rayjob

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
)

func gist(order *raypoll.JobOrder) string {
	switch {
	case order == nil:
		return "none"
	case order.Stop && order.Submit != "":
		return "submit and stop"
	case order.Stop:
		return "stop"
	case order.Submit != "":
		return "submit"
	case order.ID == "":
		return "session"
	}
	return "follow"
}

func TestOrder(t *testing.T) {
	http := mode(rayv1.HTTPMode)
	sidecar := mode(rayv1.SidecarMode)
	cutShort := stage(rayv1.JobFailed, "")
	unready := func(s *snapshot) { s.cluster.Status.State = "" }
	noHead := func(s *snapshot) { s.cluster.Status.Head.PodIP = "" }
	endedLongAgo := func(s *snapshot) { s.job.Status.EndTime = hourAgo }
	rejected := func(s *snapshot) { s.job.Status.Reason = rayv1.ReasonSubmissionFailed }

	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"no cluster":                   {edits{noCluster}, "none"},
		"no way to Ray":                {edits{noWayToRay}, "none"},
		"undecodable":                  {edits{undecodable}, "none"},
		"unready cluster":              {edits{initializing, unready}, "none"},
		"ready cluster":                {edits{initializing}, "session"},
		"not before Running is stored": {edits{initializing, http, noSubmitter, lacks("s")}, "session"},
		"interactive":                  {edits{initializing, mode(rayv1.InteractiveMode)}, "none"},
		"a sidecar needs no workers":   {edits{initializing, sidecar, unready}, "follow"},
		"a sidecar needs a head":       {edits{initializing, sidecar, noHead}, "none"},

		"the submitter submits":           {edits{unsent}, "follow"},
		"the operator submits":            {edits{unsent, http}, "submit"},
		"running":                         {nil, "follow"},
		"ended":                           {edits{stage(rayv1.JobRunning, "SUCCEEDED")}, "none"},
		"not before Suspending is stored": {edits{suspend}, "follow"},

		"suspending":                  {edits{suspending}, "stop"},
		"retrying":                    {edits{stage(rayv1.JobRetrying, "RUNNING")}, "stop"},
		"deleted":                     {edits{deleted(0)}, "stop"},
		"deleted before it was sent":  {edits{unsent, http, deleted(0)}, "stop"},
		"deleted before it could run": {edits{initializing, noAddress, deleted(0)}, "none"},
		"complete":                    {edits{complete}, "none"},
		"someone else's job":          {edits{cutShort, rejected}, "none"},
		"it may yet be submitted":     {edits{cutShort, lacks("s")}, "stop"},
		"it was never submitted":      {edits{cutShort, lacks("s"), endedLongAgo}, "none"},
		"Ray has not said so":         {edits{cutShort, down, endedLongAgo}, "stop"},
	} {
		assert.Equal(t, test.want, gist(planOrder(running(test.edits))), name)
	}
}

func TestAnOrderNamesItsAttemptAndDashboard(t *testing.T) {
	s := running(nil)
	s.job.UID = "uid"
	s.dashboard = ray.Dashboard{URL: "http://127.0.0.2:8265"}

	want := &raypoll.JobOrder{Dashboard: s.dashboard, Attempt: "uid/j-old", ID: "id", Session: "s"}
	assert.Equal(t, want, planOrder(s))
}

func TestOnlyAJobThatRayNeverHadIsSubmitted(t *testing.T) {
	http := mode(rayv1.HTTPMode)
	assert.JSONEq(t, `{"entrypoint": "true", "submission_id": "id"}`, planOrder(running(edits{http, unsent})).Submit)
	assert.Empty(t, planOrder(running(edits{http})).Submit)
}
