package fakehistory

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
)

// Samples names the sample runs.
type Samples struct {
	// Failed is the RayJob train. In each of its two attempts a worker was killed for memory.
	Failed history.Key
	// Succeeded is the RayJob report-29012345, a run of the RayCronJob report.
	Succeeded history.Key
	// NeverStarted is the RayCluster notebook, whose image could not be pulled.
	NeverStarted history.Key
}

// AddSamples stores three runs that ended in the ten hours before now, and whose objects have been deleted.
func (h *History) AddSamples(namespace string, now time.Time) Samples {
	now = now.UTC().Truncate(time.Second)
	return Samples{
		Failed:       h.addFailedJob(namespace, now.Add(-9*time.Hour)),
		Succeeded:    h.addSucceededJob(namespace, now.Add(-5*time.Hour)),
		NeverStarted: h.addUnstartedCluster(namespace, now.Add(-2*time.Hour)),
	}
}

const (
	sampleImage   = "rayproject/ray:2.54.0"
	sampleSession = "session_2026-03-02_01-00-12_345678_1"
	sampleJobID   = "02000000"
	headNodeID    = "7d3c1f0a9b8e4d2c6a5f3e1d0c9b8a7f6e5d4c3b2a1f0e9d8c7b6a5f"
	workerNodeID  = "c41e9a7b5d3f1e0c8a6b4d2f0e9c7a5b3d1f8e6c4a2b0d9f7e5c3a1b"
)

func closedRun(kind, namespace, name string, uid types.UID, start time.Time, length time.Duration) history.Record {
	end := start.Add(length)
	return history.Record{Summary: history.Summary{
		Key:     history.Key{Namespace: namespace, ID: history.IDOf(name, uid)},
		Kind:    kind,
		Name:    name,
		UID:     uid,
		Start:   start,
		End:     end,
		Deleted: end.Add(time.Minute),
		Updated: end.Add(time.Minute),
		Closed:  true,
	}}
}

// podOf makes a pod that was ready for most of an attempt.
func podOf(attempt history.Attempt, role, suffix string) history.Pod {
	pod := history.Pod{
		Name:    attempt.Cluster + "-head-" + suffix,
		UID:     types.UID(attempt.Cluster + "-" + suffix),
		Attempt: attempt.Number,
		Role:    role,
		Group:   "headgroup",
		Node:    "node-1",
		IP:      "127.0.1.1",
		Created: attempt.Start.Add(time.Second),
		Ready:   attempt.Start.Add(25 * time.Second),
		End:     attempt.End,
	}
	if role == "worker" {
		pod.Name = attempt.Cluster + "-cpu-worker-" + suffix
		pod.Group = "cpu"
		pod.Node = "node-2"
		pod.IP = "127.0.1.2"
		pod.Ready = attempt.Start.Add(40 * time.Second)
	}
	return pod
}

func addEvent(record *history.Record, event history.Event) {
	event.UID = types.UID(fmt.Sprintf("event-%d", len(record.Events)))
	event.Count = max(event.Count, 1)
	record.Events = append(record.Events, event)
}

func normal(at time.Time, kind, name, reason, message string) history.Event {
	return history.Event{Time: at, Type: corev1.EventTypeNormal, Kind: kind, Name: name, Reason: reason, Message: message}
}

func warning(at time.Time, kind, name, reason, message string) history.Event {
	event := normal(at, kind, name, reason, message)
	event.Type = corev1.EventTypeWarning
	return event
}

// usageOf has the use of memory climb through an attempt, to a share of what is held.
func usageOf(attempt history.Attempt, held rayv1.ResourceAmounts, peak float64) []history.Sample {
	samples := []history.Sample{{Time: attempt.Start, Held: held}}
	steps := int(attempt.End.Sub(attempt.Start) / time.Minute)
	for step := 1; step < steps; step++ {
		used := rayv1.ResourceAmounts{
			CPU:       held.CPU * (0.6 + 0.05*float64(step%5)),
			MemoryGiB: held.MemoryGiB * peak * float64(step+1) / float64(steps),
		}
		samples = append(samples, history.Sample{Time: attempt.Start.Add(time.Duration(step) * time.Minute), Held: held, Used: &used})
	}
	return append(samples, history.Sample{Time: attempt.End})
}

func finishedTasks(name string, count int, pod history.Pod, spacing time.Duration) []history.Task {
	tasks := make([]history.Task, count)
	for i := range tasks {
		start := pod.Ready.Add(time.Duration(i) * spacing)
		tasks[i] = history.Task{
			ID:    fmt.Sprintf("%016xffffffffffffffffffffffff%s", i+1, sampleJobID),
			Name:  name,
			Job:   sampleJobID,
			State: "FINISHED",
			Node:  workerNodeID,
			Pod:   pod.Name,
			Start: start,
			End:   start.Add(spacing),
		}
	}
	return tasks
}

func nodeOf(pod history.Pod) history.Node {
	node := history.Node{ID: workerNodeID, Address: pod.IP, Pod: pod.Name, State: "ALIVE", Start: pod.Ready}
	node.Resources = map[string]float64{"CPU": 2, "memory": 4 << 30}
	if pod.Role == "head" {
		node.ID = headNodeID
		node.Head = true
	}
	return node
}

func jobOf(attempt history.Attempt, entrypoint, status string) history.Job {
	return history.Job{
		ID:         sampleJobID,
		Submission: attempt.Submission,
		Entrypoint: entrypoint,
		Status:     status,
		ExitCode:   attempt.ExitCode,
		Node:       headNodeID,
		Start:      attempt.Start.Add(45 * time.Second),
		End:        attempt.End,
	}
}

func driverLogOf(attempt history.Attempt, head history.Pod) history.File {
	name := "job-driver-" + attempt.Submission + ".log"
	return history.File{Role: history.DriverLog, Pod: head.Name, Name: name, Submission: attempt.Submission}
}

func metaOf(record history.Record) (metav1.TypeMeta, metav1.ObjectMeta) {
	return metav1.TypeMeta{APIVersion: rayv1.GroupVersion.String(), Kind: record.Kind}, metav1.ObjectMeta{
		Namespace:         record.Namespace,
		Name:              record.Name,
		UID:               record.UID,
		CreationTimestamp: metav1.NewTime(record.Start),
		Annotations:       map[string]string{rayv1.AnnotationOwner: record.Owner},
	}
}

func rayJobOf(record history.Record) *rayv1.RayJob {
	job := &rayv1.RayJob{}
	job.TypeMeta, job.ObjectMeta = metaOf(record)
	job.Spec.Entrypoint = record.Entrypoint
	job.Spec.RayClusterSpec = new(clusterSpec(sampleImage))
	return job
}

func clusterSpec(image string) rayv1.RayClusterSpec {
	limits := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("4Gi")}
	container := corev1.Container{Name: "ray", Image: image, Resources: corev1.ResourceRequirements{Limits: limits}}
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
	return rayv1.RayClusterSpec{
		HeadGroupSpec:    rayv1.HeadGroupSpec{Template: template},
		WorkerGroupSpecs: []rayv1.WorkerGroupSpec{{GroupName: "cpu", Replicas: new(int32(1)), Template: template}},
	}
}
