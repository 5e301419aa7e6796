package doctor

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayerror"
)

const (
	// failuresInALoop is how often a task or an actor must have failed to count while Ray still tries it again.
	failuresInALoop = 3
	// timeToRecover is how long a restarted actor must live for its restarts to be over.
	timeToRecover = 10 * time.Minute
)

var nodeInError = regexp.MustCompile(`Node IP: ([^,\s]+)`)

// taskFailure is nil for a task that was stopped, that may yet succeed, or that only passes on another's failure.
func (in *inside) taskFailure(task ray.FailedTask) *failure {
	mayRecover := task.Retrying && task.Attempt+1 < failuresInALoop
	passesOn := strings.Contains(task.Error, "At least one of the input arguments for this task could not be computed")
	if task.WithActor || mayRecover || passesOn {
		return nil
	}

	f := failure{cause: TaskFailed, kind: kindTask, name: task.Name, job: task.Job, time: task.Time, partial: in.Partial}
	switch task.ErrorType {
	case ray.TaskOutOfMemory:
		return new(f.killedByMonitor(task.Error, in.pods))
	case ray.TaskSetupFailed:
		return new(f.notSetUp(task.Error))
	case ray.TaskWorkerDied, ray.TaskNodeDied:
		worker := in.worker(task.Worker)
		if ray.WasToldToEnd(task.Error) || (worker != nil && ray.WasToldToEnd(worker.Detail)) {
			return nil
		}
		f.cause = WorkerDied
		// The task's owner finds a node gone before the GCS lists it as dead.
		if node := nodeInError.FindStringSubmatch(task.Error); node != nil && task.ErrorType == ray.TaskNodeDied {
			f.abrupt = true
			return new(in.lostNode(f, &ray.DeadNode{Address: node[1], Time: task.Time}))
		}
		return new(in.lostProcess(f, worker, task.Node))
	}

	exception := rayerror.LastException(task.Error)
	if exception == nil {
		f.what = "failed with " + task.ErrorType
		f.log = lastLines(task.Error)
		return &f
	}
	wasCancelled := exception.Type() == "KeyboardInterrupt" || strings.HasSuffix(exception.Type(), "CancelledError")
	if wasCancelled {
		return nil
	}
	return new(f.raised(exception))
}

// actorFailure is nil for an actor that has got over its restarts.
func (in *inside) actorFailure(actor ray.TroubledActor) *failure {
	if actor.Death == "" {
		return in.restartLoop(actor)
	}

	worker := in.workerOf(actor)
	f := failure{cause: ActorDied, kind: kindActor, name: actor.Class, job: actor.Job, time: in.timeOfDeath(actor)}
	switch actor.Death {
	case ray.DiedOfMemory:
		f = f.killedByMonitor(actor.Error, in.pods)
	case ray.DiedInSetup:
		f = f.notSetUp(actor.Error)
	case ray.DiedInConstructor:
		f = f.failedToConstruct(actor.Error)
	default:
		f = in.lostProcess(f, worker, actor.Node)
	}
	if actor.Restarts > 0 {
		f.what += ". Ray gave up after " + plural.Count(actor.Restarts, "restart")
	}
	return &f
}

func (f failure) failedToConstruct(traceback string) failure {
	exception := rayerror.LastException(traceback)
	if exception == nil {
		f.what = "died in __init__"
		f.log = lastLines(traceback)
		return f
	}
	f = f.raised(exception)
	f.what = "died in __init__ with " + clip.Text(exception.Summary, maxLineLength)
	return f
}

// restartLoop judges an actor that Ray has restarted, and will restart again.
func (in *inside) restartLoop(actor ray.TroubledActor) *failure {
	lastDeath := time.Now()
	if current := in.workerOf(actor); current != nil && current.End.IsZero() && !actor.Restarting {
		lastDeath = current.Start
	} else if !actor.Restarting {
		lastDeath = in.timeOfDeath(actor)
	}
	if actor.Restarts < failuresInALoop || time.Since(lastDeath) > timeToRecover {
		return nil
	}

	f := failure{cause: ActorRestarting, kind: kindActor, name: actor.Class, job: actor.Job, time: lastDeath}
	restarts := fmt.Sprintf("kept dying, with %d restarts so far", actor.Restarts)
	// Only a call that was under way says in which process the actor last died.
	call := in.lastCall(actor)
	if call == nil || in.worker(call.Worker) == nil {
		f.what = restarts
		return &f
	}
	f = in.lostProcess(f, in.worker(call.Worker), call.Node)
	f.what = restarts + ", and last " + f.what
	return &f
}

// timeOfDeath has to be pieced together, since Ray's record of an actor has no times.
func (in *inside) timeOfDeath(actor ray.TroubledActor) time.Time {
	if worker := in.workerOf(actor); worker != nil && !worker.End.IsZero() {
		return worker.End
	}
	if node := in.deadNode(actor.Node); node != nil {
		return node.Time
	}
	if call := in.lastCall(actor); call != nil {
		return call.Time
	}
	return time.Time{}
}

// lastCall is the latest of an actor's tasks that failed with it, or nil.
func (in *inside) lastCall(actor ray.TroubledActor) *ray.FailedTask {
	var last *ray.FailedTask
	for i, task := range in.Tasks {
		isLater := last == nil || task.Time.After(last.Time)
		if task.WithActor && task.Actor == actor.ID && isLater {
			last = &in.Tasks[i]
		}
	}
	return last
}

func (in *inside) worker(id string) *ray.Worker {
	return find(in.Workers, func(worker ray.Worker) bool { return worker.ID == id })
}

func (in *inside) workerOf(actor ray.TroubledActor) *ray.Worker {
	return find(in.Workers, func(worker ray.Worker) bool { return worker.Node == actor.Node && worker.PID == actor.PID })
}

func (in *inside) deadNode(id string) *ray.DeadNode {
	return find(in.DeadNodes, func(node ray.DeadNode) bool { return node.ID == id })
}
