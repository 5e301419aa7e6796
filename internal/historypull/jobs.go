package historypull

import (
	"context"
	"slices"
	"time"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/ray"
)

// driver is what it takes to find a job's tasks and logs.
type driver struct {
	id         string
	submission string
	node       string
	ended      bool
}

func driversOf(jobs []history.Job) []driver {
	drivers := make([]driver, len(jobs))
	for i, job := range jobs {
		drivers[i] = driver{id: job.ID, submission: job.Submission, node: job.Node, ended: ray.Ended(job.Status)}
	}
	return drivers
}

// own is the attempt's job, or zero if Ray does not have it.
func (p *pull) own() driver {
	for _, job := range p.lists.drivers {
		if job.submission != "" && job.submission == p.source.Submission {
			return job
		}
	}
	return driver{}
}

// loadJobsAndNodes lets the logs be found even if the head has gone since the recorder was restarted.
func (p *pull) loadJobsAndNodes(ctx context.Context) error {
	jobs, err := historystore.GetList[history.Job](ctx, p.store, p.at, history.Jobs)
	if err != nil {
		return err
	}
	nodes, err := historystore.GetList[history.Node](ctx, p.store, p.at, history.Nodes)
	p.lists.drivers = driversOf(jobs.Items)
	p.lists.places = placesOf(nodes.Items)
	return err
}

func (p *pull) pullJobs(ctx context.Context) {
	jobs := &p.lists.jobs
	lacksSubmission := p.source.Shared && p.source.Submission == ""
	if !jobs.isDue(p.depth) || lacksSubmission {
		return
	}

	answer, err := p.askJobs(ctx)
	if err != nil {
		jobs.report(p, err)
		return
	}
	jobs.pause(time.Duration(answer.Total) * pausePerRecord)
	answer.Items = jobs.best(answer.Items, jobs.most)

	drivers := driversOf(answer.Items)
	isAtWork := slices.ContainsFunc(drivers, func(job driver) bool { return !job.ended })
	if isAtWork || !p.lists.knowsJobs || !slices.Equal(drivers, p.lists.drivers) {
		p.lists.busy = time.Now()
	}
	p.lists.drivers = drivers
	p.lists.knowsJobs = true

	_, err = jobs.store(ctx, p, answer)
	jobs.report(p, err)
}

// askJobs also adds the jobs' variables to the mask.
func (p *pull) askJobs(ctx context.Context) (history.List[history.Job], error) {
	only := ""
	if p.source.Shared {
		only = p.source.Submission
	}

	var answer history.List[history.Job]
	err := p.source.Head.EachJob(ctx, only, p.secrets.add, func(job ray.JobRecord) {
		p.lists.jobs.add(&answer, history.Job{
			ID:         shortID(job.ID),
			Submission: job.Submission,
			Entrypoint: job.Entrypoint,
			Status:     shortID(job.Status),
			Message:    job.Message,
			ExitCode:   job.ExitCode,
			Node:       shortID(job.Node),
			Start:      storable(job.Start),
			End:        storable(job.End),
		})
	})

	p.mask = p.secrets.mask()
	for i := range answer.Items {
		job := &answer.Items[i]
		job.Entrypoint = p.hide(job.Entrypoint)
		job.Message = p.hide(job.Message)
	}
	return answer, err
}

// hide masks a text that users' code has had a say in.
func (p *pull) hide(text string) string {
	if p.secrets.overflowed && text != "" {
		return "[not kept: the cluster's jobs have too many secret values to mask]"
	}
	return p.mask.Text(text)
}
