package doctor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
)

// The kernel kills either a whole container, which Kubernetes then marks as OOMKilled, or one process. To Ray the
// latter looks like any crash, and only a counter in the container's cgroup tells them apart.

const kernelsCount = "the kernel's count of memory kills"

var podInProblem = regexp.MustCompile(`\bpod ([a-z0-9][-a-z0-9.]*[a-z0-9])`)

// lostProcess says why a task's or an actor's process has ended. The worker is nil if Ray has no record of it.
func (in *inside) lostProcess(f failure, worker *ray.Worker, node string) failure {
	f.abrupt = true
	dead := in.deadNode(node)
	switch {
	case worker != nil && worker.KilledByMonitor():
		return f.killedByMonitor(worker.Detail, in.pods)
	case dead != nil && !endedBefore(worker, dead):
		return in.lostNode(f, dead)
	case worker == nil:
		f.what = "died with the worker's process"
		return f
	}

	pod := in.pods.at(worker.Address)
	if pod == nil {
		f.what = "died with the worker's process, which ended without a word to Ray"
		return f
	}
	// A container can be back before Ray has given its old node up.
	if hasRestartedSince(pod, worker.Start) && worker.End.IsZero() {
		return in.lostNode(f, &ray.DeadNode{Address: worker.Address, Time: f.time})
	}
	kills, counted := in.kernelKills[node]
	switch {
	case kills > 0 && kills >= in.vanishedOn(node):
		return f.outOfMemory("the kernel killed the worker in " + podAndLimit(pod))
	case counted && kills == 0:
		f.what = "died with the worker's process in pod " + pod.Name + ", which crashed or exited. " +
			"The kernel did not kill it for memory"
	case counted:
		const format = "died with the worker's process in %s. The kernel has killed %d of the %d workers lost there for memory"
		f.what = fmt.Sprintf(format, podAndLimit(pod), kills, in.vanishedOn(node))
	default:
		f.what = "died with the worker's process in " + podAndLimit(pod) + ". It crashed, or the kernel killed it for memory"
	}
	return f
}

// endedBefore reports whether a worker had ended by itself when its node stopped, which Ray takes a while to notice.
func endedBefore(worker *ray.Worker, node *ray.DeadNode) bool {
	const timeToNotice = time.Minute
	return worker != nil && !worker.End.IsZero() && worker.End.Before(node.Time.Add(-timeToNotice))
}

func (in *inside) lostNode(f failure, node *ray.DeadNode) failure {
	pod := in.pods.at(node.Address)
	for _, kill := range in.oomKills {
		// A pod that has been replaced has left no address.
		wasReplaced := !slices.ContainsFunc(in.pods, func(pod *corev1.Pod) bool { return pod.Name == kill.Pod })
		isItsPod := pod != nil && pod.Name == kill.Pod
		if (isItsPod || wasReplaced) && kill.Explains(node.Time) {
			return f.outOfMemory(kill.String())
		}
	}
	f.cause = RayNodeDied
	f.what = "died with the Ray node at " + node.Address
	return f
}

// vanishedOn counts the workers of a node that ended without a word.
func (in *inside) vanishedOn(node string) int {
	count := 0
	for _, worker := range in.Workers {
		if worker.Node == node && worker.Vanished() {
			count++
		}
	}
	return count
}

// countKernelKills looks into the few pods in which a failed task's or an actor's worker has lately vanished.
func (v *visit) countKernelKills(ctx context.Context, in *inside, since time.Time) map[string]int {
	ctx, cancel := context.WithTimeout(ctx, v.timeout())
	defer cancel()

	counts := map[string]int{}
	for _, worker := range in.vanishedAtWork(since) {
		pod := in.pods.at(worker.Address)
		_, counted := counts[worker.Node]
		// The counter starts anew with each container.
		if counted || pod == nil || hasRestartedSince(pod, worker.End) || len(counts) == podsExamined {
			continue
		}
		if v.KernelKills == nil {
			v.markUnchecked(kernelsCount)
			break
		}
		kills, err := v.KernelKills(ctx, pod)
		if err != nil {
			v.markUnchecked(kernelsCount)
			break
		}
		counts[worker.Node] = kills
	}
	return counts
}

// vanishedAtWork lists the workers that took a task or an actor with them since a time, the latest first.
func (in *inside) vanishedAtWork(since time.Time) []ray.Worker {
	var vanished []ray.Worker
	for _, worker := range in.Workers {
		if !worker.Vanished() || worker.End.Before(since) {
			continue
		}
		ranTask := slices.ContainsFunc(in.Tasks, func(task ray.FailedTask) bool { return task.Worker == worker.ID })
		ranActor := slices.ContainsFunc(in.Actors, func(actor ray.TroubledActor) bool {
			return actor.Node == worker.Node && actor.PID == worker.PID
		})
		if ranTask || ranActor {
			vanished = append(vanished, worker)
		}
	}
	slices.SortFunc(vanished, func(a, b ray.Worker) int { return b.End.Compare(a.End) })
	return vanished
}

func hasRestartedSince(pod *corev1.Pod, moment time.Time) bool {
	running := podstate.RayStatus(pod).State.Running
	return running != nil && running.StartedAt.After(moment)
}

func podAndLimit(pod *corev1.Pod) string {
	if limit := podstate.MemoryLimit(podstate.RayContainer(pod)); limit != "" {
		return "pod " + pod.Name + ", whose memory limit is " + limit
	}
	return "pod " + pod.Name + ", which has no memory limit"
}

func tellsOfSamePod(a, b Finding) bool {
	pod := podInProblem.FindString(a.Problem)
	return pod != "" && pod == podInProblem.FindString(b.Problem)
}
