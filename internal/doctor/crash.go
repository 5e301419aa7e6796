package doctor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	// raysPatience is how long Ray's own processes wait for the raylet.
	raysPatience = 30 * time.Second
	// longestFailedStart is by when those that have waited in vain have ended the container.
	longestFailedStart = 4 * time.Minute
)

var (
	// versionMismatch captures the head's Ray and Python versions, and then the worker's.
	versionMismatch = regexp.MustCompile(`(?s)Version mismatch.*?Ray: (\S+)\s+Python: (\S+).*?Ray: (\S+)\s+Python: (\S+)`)
	startTimeout    = regexp.MustCompile(`timed out during startup|Timed out waiting for (node info|file)|Failed to start GCS`)
	// lossOfHead matches how a worker ends when its GCS has gone, or has come back as another cluster's.
	lossOfHead = regexp.MustCompile(`raylet.*\[exit code=|\bGCS\b|WrongClusterID`)
)

// whyCrashed reads the log of a container that has ended by itself.
func whyCrashed(pod *corev1.Pod, problem, log string) *Finding {
	if versions := versionMismatch.FindStringSubmatch(log); versions != nil {
		const format = "The head runs Ray %s on Python %s, but pod %s has Ray %s on Python %s."
		return &Finding{
			Cause:   VersionMismatch,
			Problem: fmt.Sprintf(format, versions[1], versions[2], pod.Name, versions[3], versions[4]),
		}
	}

	lines := quote(rayerror.InCrash(log))
	if finding := whyNoRedis(pod, lines); finding != nil {
		return finding
	}
	if at := slices.IndexFunc(lines, startTimeout.MatchString); at >= 0 && podstate.IsHead(pod) {
		const format = "Ray gave up in pod %s, because its raylet or its GCS was not up in time. The pod has %s."
		return &Finding{Cause: HeadStartTimeout, Problem: fmt.Sprintf(format, pod.Name, sizesOf(pod)), Log: lines[at:]}
	}
	if took, hadStarted := rayerror.TimeToStart(log); hadStarted && len(lines) == 0 {
		return whySilent(pod, problem, took)
	}
	return &Finding{Cause: Crash, Problem: problem, Log: lines}
}

// whySilent explains a container whose log ends with Ray's banner. Only its timing and its exit code tell anything.
func whySilent(pod *corev1.Pod, problem string, timeToStart time.Duration) *Finding {
	exit := podstate.LastRayExit(pod)
	if exit == nil || exit.ExitCode != 1 {
		return &Finding{Cause: Crash, Problem: problem + ". Ray had started, and printed no error", Cure: killedFromOutside}
	}

	endedSoon := exit.FinishedAt.Sub(exit.StartedAt.Time) < longestFailedStart
	if podstate.IsHead(pod) && timeToStart >= raysPatience && endedSoon {
		const format = "Ray took %s to start in pod %s, and ended soon after with no error. Its processes wait %s " +
			"for the raylet, so one has most likely given up. The pod has %s."
		text := fmt.Sprintf(format, timeToStart.Round(time.Second), pod.Name, raysPatience, sizesOf(pod))
		return &Finding{Cause: HeadStartTimeout, Problem: text}
	}
	problem += ". Ray had started, and then one of its processes exited. The log does not say which"
	return &Finding{Cause: Crash, Problem: problem, Cure: keepRaysLogs}
}

func sizesOf(pod *corev1.Pod) string {
	resources := podstate.RayContainer(pod).Resources
	sizes := "a CPU request of " + resources.Requests.Cpu().String()
	if limit := resources.Limits.Cpu(); !limit.IsZero() {
		sizes += ", a CPU limit of " + limit.String()
	}
	if limit := resources.Limits.Memory(); !limit.IsZero() {
		sizes += ", and a memory limit of " + limit.String()
	}
	return sizes
}

// diedOfHead reports whether a worker's crash only follows from the loss of its head.
func diedOfHead(worker, head *corev1.Pod, crash *Finding) bool {
	exit := podstate.LastRayExit(worker)
	hasOwnError := len(crash.Log) > 0 && !lossOfHead.MatchString(strings.Join(crash.Log, "\n"))
	isWorker := podstate.Group(worker) != "" && podstate.Group(worker) != rayv1.HeadGroupName
	if crash.Cause != Crash || !isWorker || exit == nil || hasOwnError {
		return false
	}
	if head == nil || !podstate.Ready(head) {
		return true
	}
	// A worker takes a minute to give its head up, by when another may be running.
	current := podstate.RayStatus(head).State.Running
	return current != nil && current.StartedAt.After(exit.StartedAt.Time)
}

// checkRestartedHead reports the crash of a head that is ready again, while its workers still suffer from it.
func (v *visit) checkRestartedHead(ctx context.Context, cluster *rayv1.RayCluster, head *corev1.Pod) {
	if head == nil || !podstate.Ready(head) {
		return
	}
	exit := podstate.LastRayExit(head)
	if exit == nil || exit.Reason == reasons.OOMKilled {
		return
	}

	log, err := v.Log(ctx, head, podstate.RayContainer(head).Name, previousRun)
	if err != nil {
		v.markUnchecked("logs")
	}
	const format = "pod %s: Ray ended with exit code %d, and took the workers with it. It has been restarted"
	finding := whyCrashed(head, fmt.Sprintf(format, head.Name, exit.ExitCode), log)
	finding.Where = groupOf(cluster, rayv1.HeadGroupName)
	v.add(*finding)
}

// checkOOMKills finds the containers that were lately killed, though their pods have been restarted or replaced.
func (v *visit) checkOOMKills(cluster *rayv1.RayCluster) {
	for _, kill := range podstate.OOMKills(cluster, v.pods[cluster.Name]) {
		if time.Since(kill.Time) > lookBack {
			continue
		}
		finding := Finding{Cause: reasons.OOMKilled, Where: groupOf(cluster, kill.Group), Problem: kill.String()}
		if kill.Group == rayv1.HeadGroupName {
			finding.Cure = headOutOfMemory
		}
		v.add(finding)
	}
}

// whyTooSmall finds a memory limit without a unit. What fails then is a mount or the sandbox, which would mislead.
func whyTooSmall(pod *corev1.Pod) *Finding {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if limit := container.Resources.Limits.Memory(); rayspec.LacksMemoryUnit(*limit) {
			const format = "pod %s: container %s has a memory limit of %s, and memory is counted in bytes"
			return &Finding{Cause: MemoryTooSmall, Problem: fmt.Sprintf(format, pod.Name, container.Name, limit)}
		}
	}
	return nil
}
