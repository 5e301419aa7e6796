package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/rayerror"
)

// What can fail inside Ray.
const (
	kindTask  = "task"
	kindActor = "actor"
	kindJob   = "job"
)

// maxFailuresShown bounds the findings about one cluster's tasks and actors.
const maxFailuresShown = 10

// failure is one task, actor or job that has failed inside Ray.
type failure struct {
	cause string
	kind  string
	// name is empty if it is not known.
	name string
	// what is the rest of a sentence about it, and must read well after "Task train" and after "3 tasks train".
	what string
	// exception is the class of what it raised, if it did.
	exception string
	log       []string
	// abrupt tells that its process ended, and that Ray does not know why.
	abrupt bool
	// job is Ray's id of its driver.
	job  string
	time time.Time

	// count is how many alike failures this one stands for, once they are grouped. There may be more if partial.
	count   int
	partial bool
}

func (f failure) raised(exception *rayerror.Exception) failure {
	f.what = "failed with " + clip.Text(exception.Summary, maxLineLength)
	f.exception = exception.Type()
	f.log = quote(exception.Traceback)
	return f
}

func (f failure) notSetUp(message string) failure {
	f.cause = RuntimeEnvFailed
	f.what = "could not start, because the runtime environment does not install"
	f.log = quote(rayerror.InSetup(message))
	return f
}

// outOfMemory takes the rest of a sentence that says who killed the process, and at which limit.
func (f failure) outOfMemory(how string) failure {
	f.cause = OutOfMemory
	f.what = "ran out of memory: " + how
	f.abrupt = false
	return f
}

// killedByMonitor goes by Ray's message. The pod is unknown once the cluster is gone.
func (f failure) killedByMonitor(message string, pods podFinder) failure {
	kill := rayerror.MonitorKillIn(message)
	if kill == nil {
		return f.outOfMemory("Ray's memory monitor killed the worker")
	}
	f.name = cmp.Or(f.name, strings.TrimSuffix(kill.Task, ".__init__"))
	place := "on a node that has " + kill.Total
	if pod := pods.at(kill.Address); pod != nil {
		place = "in " + podAndLimit(pod)
	}
	return f.outOfMemory(fmt.Sprintf("Ray's memory monitor killed the worker, which held %s, %s", kill.Used, place))
}

func (f failure) finding(where string) Finding {
	subject := strings.ToUpper(f.kind[:1]) + f.kind[1:] + " " + f.name
	switch {
	case f.count > 1 && f.partial:
		subject = fmt.Sprintf("At least %d %ss %s", f.count, f.kind, f.name)
	case f.count > 1:
		subject = fmt.Sprintf("%d %ss %s", f.count, f.kind, f.name)
	case f.name == "":
		subject = "One " + f.kind
	}
	return Finding{Cause: f.cause, Where: where, Problem: subject + " " + f.what + ".", Log: f.log}
}

func (f failure) isLike(other failure) bool {
	sameSubject := f.job == other.job && f.kind == other.kind && f.name == other.name
	return sameSubject && f.cause == other.cause && f.exception == other.exception
}

// grouped lets the latest of alike failures stand for all. The latest group comes first.
func grouped(failures []failure) []failure {
	slices.SortStableFunc(failures, func(a, b failure) int {
		return cmp.Or(b.time.Compare(a.time), cmp.Compare(a.name, b.name))
	})

	var groups []failure
	for _, next := range failures {
		if at := slices.IndexFunc(groups, next.isLike); at >= 0 {
			groups[at].count++
		} else if len(groups) < maxFailuresShown {
			next.count = 1
			groups = append(groups, next)
		}
	}
	return groups
}
