package historypull

import (
	"context"
	"slices"
	"time"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	// reportingLag is how long workers take to tell the GCS of their tasks.
	reportingLag = 1500 * time.Millisecond
	// settlingTime is how long after a job's end the GCS may still mark its tasks as failed.
	settlingTime = 20 * time.Second

	// pausePerScanned is for each task that the GCS looks through to find the failed ones, at 5 µs each.
	pausePerScanned = time.Millisecond
	// maxScanned is how many tasks the GCS keeps.
	maxScanned = 100_000

	// Once the actors' errors have taken actorErrorBytes, only the start of each further one is kept.
	actorErrorBytes = 2 << 20
	shortError      = 200
)

func (p *pull) pullActorsAndTasks(ctx context.Context) {
	job := ""
	if p.source.Shared {
		job = p.own().id
	}
	hasConnected := slices.ContainsFunc(p.lists.drivers, func(job driver) bool { return job.id != "" })
	if p.depth == Cheap || !hasConnected || !p.knowsSecrets() {
		return
	}

	if p.depth == Last {
		select {
		case <-time.After(time.Until(p.lists.busy.Add(reportingLag))):
		case <-ctx.Done():
		}
	}
	p.pullActors(ctx, job)

	isSettled := p.lists.tasksListed.After(p.lists.busy.Add(settlingTime))
	if !isSettled {
		failures := p.pullFailedTasks(ctx, job)
		p.pullTasks(ctx, job, failures)
	}
}

func (p *pull) pullActors(ctx context.Context, job string) {
	actors := &p.lists.actors
	if !actors.isDue(p.depth) {
		return
	}

	var answer history.List[history.Actor]
	errorBytes := 0
	counts, err := p.source.Head.EachActor(ctx, job, func(actor ray.ActorRecord) {
		why := p.hide(actor.Error)
		errorBytes += len(why)
		if errorBytes > actorErrorBytes {
			why = clip.Text(why, shortError)
		}
		if actor.State != dead {
			p.lists.busy = time.Now()
		}
		actors.add(&answer, history.Actor{
			ID:       shortID(actor.ID),
			Class:    p.mask.Text(actor.Class),
			Name:     p.mask.Text(actor.Name),
			Job:      shortID(actor.Job),
			State:    shortID(actor.State),
			Node:     shortID(actor.Node),
			Pod:      p.lists.places[actor.Node].pod,
			Restarts: actor.Restarts,
			Error:    why,
		})
	})
	if err == nil {
		actors.pause(time.Duration(counts.Matching) * pausePerRecord)
		if counts.Matching >= ray.MaxRecords {
			answer.Total = max(answer.Total, counts.Total)
		}
		_, err = actors.store(ctx, p, answer)
	}
	actors.report(p, err)
}

// pullFailedTasks gives the failed tasks that Ray has just listed, without their errors.
func (p *pull) pullFailedTasks(ctx context.Context, job string) []history.Task {
	failures := &p.lists.failed
	if !failures.isDue(p.depth) {
		return nil
	}

	var answer history.List[history.Task]
	counts, err := p.source.Head.EachFailedTask(ctx, job, func(task ray.TaskRecord) { failures.add(&answer, p.taskOf(task)) })
	if err != nil {
		failures.report(p, err)
		return nil
	}
	scanned := min(p.lists.tasks.total, maxScanned)
	failures.pause(time.Duration(counts.Matching)*pausePerRecord + time.Duration(scanned)*pausePerScanned)

	answer.Items = failures.best(answer.Items, failures.most)
	_, err = failures.store(ctx, p, answer)
	failures.report(p, err)
	for i := range answer.Items {
		answer.Items[i].Error = ""
	}
	return answer.Items
}

// pullTasks keeps the failures current even while the whole list is not due.
func (p *pull) pullTasks(ctx context.Context, job string, failures []history.Task) {
	tasks := &p.lists.tasks
	if !tasks.isDue(p.depth) {
		if len(failures) > 0 {
			p.fail(p.storeTasks(ctx, history.List[history.Task]{Items: failures}))
		}
		p.notePause()
		return
	}

	began := time.Now()
	answer := history.List[history.Task]{Items: failures}
	isFailure := map[string]bool{}
	for _, task := range failures {
		isFailure[taskKey(task)] = true
	}
	counts, err := p.source.Head.EachTask(ctx, job, func(record ray.TaskRecord) {
		if task := p.taskOf(record); !isFailure[taskKey(task)] {
			tasks.add(&answer, task)
		}
	})
	if err != nil {
		// The head goes on with a question that was given up, so one that timed out has cost it the most.
		tasks.pause(time.Since(began) * 10)
		tasks.report(p, err)
		return
	}

	tasks.pause(time.Duration(counts.Matching) * pausePerRecord)
	answer.Total = max(counts.Total, len(answer.Items))
	err = p.storeTasks(ctx, answer)
	if err == nil {
		p.lists.tasksListed = began
	}
	tasks.report(p, err)
}

func (p *pull) notePause() {
	if p.lists.tasksListed.IsZero() || p.lists.tasks.total > p.lists.tasks.kept {
		return // the list has a Cut already
	}
	p.cuts.set(p.lists.tasks.what, "Except for failures, the list is from "+p.lists.tasksListed.UTC().Format(time.RFC3339)+
		". A long list is read seldom, because that costs the head much.")
}

func (p *pull) storeTasks(ctx context.Context, answer history.List[history.Task]) error {
	merged, err := p.lists.tasks.store(ctx, p, answer)
	if len(merged) == 0 {
		return err
	}

	const maxStates = 32
	counts := map[string]int{}
	for _, task := range merged {
		if counts[task.State] > 0 || len(counts) < maxStates {
			counts[task.State]++
		}
	}
	p.state.Tasks = counts
	return nil
}

func (p *pull) taskOf(task ray.TaskRecord) history.Task {
	return history.Task{
		ID:        shortID(task.ID),
		Name:      p.mask.Text(task.Name),
		Try:       task.Attempt,
		Job:       shortID(task.Job),
		Actor:     shortID(task.Actor),
		State:     shortID(task.State),
		Node:      shortID(task.Node),
		Pod:       p.lists.places[task.Node].pod,
		Start:     storable(task.Start),
		End:       storable(task.End),
		ErrorType: shortID(task.ErrorType),
		Error:     p.hide(task.Error),
	}
}

// knowsSecrets reports whether the values to mask are known. The recorder gives those of a RayJob's own submission.
func (p *pull) knowsSecrets() bool { return p.lists.knowsJobs || p.source.Submission != "" }
