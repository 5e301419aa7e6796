package historypull

import (
	"cmp"
	"strconv"
	"time"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	maxJobs        = 2000
	maxNodes       = 2000
	maxFailedTasks = 1000

	// maxID has room for the longest of Ray's IDs, states and types of error.
	maxID = 64

	// pausePerRecord keeps a list to about 1% of one of the head's cores, at half a millisecond for each record.
	pausePerRecord = 50 * time.Millisecond
)

// lists is what an attempt remembers of Ray's lists.
type lists struct {
	jobs   list[history.Job]
	nodes  list[history.Node]
	actors list[history.Actor]
	tasks  list[history.Task]
	failed list[history.Task]

	// drivers are the jobs of the last answer, or of the store until there is one.
	drivers []driver
	// knowsJobs tells that the head has listed its jobs to this process, so that their secret values are known.
	knowsJobs bool
	// places are by node ID.
	places map[string]place

	// busy is when a job or an actor was last seen to be at work, or to have changed.
	busy time.Time
	// tasksListed is when all tasks were last listed.
	tasksListed time.Time
	// sawEnd tells that the last pull which the head answered was a Last.
	sawEnd bool
}

func newLists() lists {
	return lists{
		jobs: list[history.Job]{
			name:    history.Jobs,
			what:    "jobs",
			most:    maxJobs,
			key:     jobKey,
			rank:    func(a, b history.Job) int { return cmp.Or(b.Start.Compare(a.Start), cmp.Compare(jobKey(a), jobKey(b))) },
			isFinal: func(job history.Job) bool { return ray.Ended(job.Status) },
		},
		nodes: list[history.Node]{
			name:    history.Nodes,
			what:    "nodes",
			most:    maxNodes,
			key:     func(node history.Node) string { return node.ID },
			rank:    rankNodes,
			isFinal: func(node history.Node) bool { return node.State == dead },
		},
		actors: list[history.Actor]{
			name:    history.Actors,
			what:    "actors",
			most:    ray.MaxRecords,
			key:     func(actor history.Actor) string { return actor.ID },
			rank:    rankActors,
			isFinal: func(actor history.Actor) bool { return actor.State == dead },
		},
		tasks: list[history.Task]{
			name:    history.Tasks,
			what:    "tasks",
			most:    ray.MaxRecords,
			key:     taskKey,
			rank:    rankTasks,
			isFinal: hasEnded,
		},
		failed: list[history.Task]{
			name:    history.FailedTasks,
			what:    "failed tasks",
			most:    maxFailedTasks,
			key:     taskKey,
			rank:    rankFailures,
			order:   func(a, b history.Task) int { return b.End.Compare(a.End) },
			isFinal: hasEnded,
		},
	}
}

// Ray's states.
const (
	dead     = "DEAD"
	failed   = "FAILED"
	finished = "FINISHED"
)

func jobKey(job history.Job) string {
	if job.Submission != "" {
		return "submission " + job.Submission // its ID comes later
	}
	return job.ID
}

func taskKey(task history.Task) string { return task.ID + " " + strconv.Itoa(task.Try) }

func hasEnded(task history.Task) bool { return task.State == failed || task.State == finished }

func rankNodes(a, b history.Node) int {
	return cmp.Or(trueFirst(a.State != dead, b.State != dead), trueFirst(a.Head, b.Head),
		b.Start.Compare(a.Start), cmp.Compare(a.ID, b.ID))
}

func rankActors(a, b history.Actor) int {
	return cmp.Or(trueFirst(a.Error != "", b.Error != ""), trueFirst(a.State != dead, b.State != dead),
		cmp.Compare(a.Class, b.Class), cmp.Compare(a.ID, b.ID))
}

func rankTasks(a, b history.Task) int {
	return cmp.Or(trueFirst(a.State == failed, b.State == failed), b.Start.Compare(a.Start), compareTries(a, b))
}

// rankFailures keeps a flood of cancelled tasks from hiding the failure that caused it.
func rankFailures(a, b history.Task) int {
	isCause := func(task history.Task) bool { return !ray.IsConsequence(task.ErrorType) }
	return cmp.Or(trueFirst(isCause(a), isCause(b)), b.End.Compare(a.End), compareTries(a, b))
}

func compareTries(a, b history.Task) int { return cmp.Or(cmp.Compare(a.ID, b.ID), b.Try-a.Try) }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func shortID(text string) string { return clip.Text(text, maxID) }

// storable drops a time that JSON cannot hold, which would keep a whole list from being stored.
func storable(moment time.Time) time.Time {
	if year := moment.UTC().Year(); year < 1970 || year > 9999 {
		return time.Time{}
	}
	return moment.UTC()
}
