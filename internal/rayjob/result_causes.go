package rayjob

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayerror"
)

// A failed job's cluster is soon gone. Its log tells of most causes, so Ray is asked for nothing more.

// noteException takes a failed job's error into status. The log, once it is read, has more of it than Ray's message.
func (p *planner) noteException() {
	record := p.report.Job
	if record == nil || p.status.JobStatus != rayv1.RayJobFailed {
		return
	}
	ending := rayerror.Job{Message: record.Message, Log: p.report.Log, ExitCode: record.ExitCode}
	p.status.Exception = ending.Summary()
}

// fatalOOMKill tells of a Ray container that was OOMKilled just before the job failed, which no log does. It is empty
// if there is none.
func (p *planner) fatalOOMKill() string {
	if p.status.JobStatus != rayv1.RayJobFailed || p.cluster == nil {
		return ""
	}
	for _, kill := range podstate.OOMKills(p.cluster, p.workers) {
		if kill.Explains(p.failedAt()) && !kill.Time.Before(p.runBegan()) {
			return kill.String()
		}
	}
	return ""
}
