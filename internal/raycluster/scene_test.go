package raycluster

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/test/fixture"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

type (
	edits   = []fixture.Edit
	podEdit = func(*corev1.Pod)
	pods    = []podSketch
)

// podSketch is a ready pod, an hour old, unless its edits say otherwise. Its name places it: h is the
// head, w3 the worker with index 3, and w3.1 host 1 of that replica.
type podSketch struct {
	name  string
	edits []podEdit
}

func pod(name string, edits ...podEdit) podSketch { return podSketch{name, edits} }

// scene makes a snapshot. The pods go through the cache's trimming, so a plan that reads more than the cache keeps fails.
func scene(spec edits, sketches pods) state {
	cluster := fixture.Cluster(spec...)
	cluster.UID = "0123456789"
	s := &snapshot{
		now: now, cluster: cluster, builder: desired.Builder{Cluster: cluster, Config: config.Default()},
		refusals: map[task]backoff.Refusal{}, unfinished: sets.New[string](),
	}
	s.wantedPosture = s.builder.WantedPosture(s.builder.HeadService(), false)
	s.builder.Posture = s.wantedPosture
	findings := validate.Cluster(cluster, s.builder.Config)
	s.faults, s.warnings = findings.Faults, findings.Warnings
	s.hashes = specHashes(s.builder)
	var made []*corev1.Pod
	for _, sketch := range sketches {
		group, slot := rayspec.Head(&cluster.Spec), desired.Slot{}
		if place, isWorker := strings.CutPrefix(sketch.name, "w"); isWorker {
			group = rayspec.Workers(&cluster.Spec)[0]
			index, host, multiHost := strings.Cut(place, ".")
			slot.ReplicaIndex, _ = strconv.Atoi(index)
			slot.HostIndex, _ = strconv.Atoi(host)
			if multiHost {
				slot.ReplicaName = "r" + index
			}
		}
		pod := s.builder.Pod(group, slot)
		pod.Name, pod.CreationTimestamp, pod.Spec.NodeName = sketch.name, metav1.NewTime(now.Add(-time.Hour)), "node"
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
		for _, edit := range sketch.edits {
			edit(pod)
		}
		made = append(made, caching.TrimPod(pod))
	}
	s.observedPods = sortPods(cluster, made)
	s.builder.EarlierReplicaSizes = s.earlierReplicaSizes()
	return state{snapshot: s}
}

func unready(pod *corev1.Pod) { pod.Status.Conditions = nil }

func pending(pod *corev1.Pod) {
	pod.Status, pod.Spec.NodeName = corev1.PodStatus{Phase: corev1.PodPending}, ""
}

func failed(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: corev1.PodFailed} }

func deleted(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{Time: now} }

func stale(pod *corev1.Pod) { pod.Annotations[rayv1.AnnotationSpecHash] = "earlier" }

func unstamped(pod *corev1.Pod) { pod.Annotations[rayv1.AnnotationHashVersion] = "v1.7.0" }

func namesakes(pod *corev1.Pod) { pod.OwnerReferences[0].UID = "earlier" }

func strangers(pod *corev1.Pod) { pod.OwnerReferences = nil }

func ofRemovedGroup(pod *corev1.Pod) { pod.Labels[rayv1.LabelGroup] = "removed" }

func aged(age time.Duration) podEdit {
	return func(pod *corev1.Pod) { pod.CreationTimestamp = metav1.NewTime(now.Add(-age)) }
}

func rayExited(policy corev1.RestartPolicy) podEdit {
	return func(pod *corev1.Pod) {
		unready(pod)
		pod.Spec.RestartPolicy = policy
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{
			{Name: pod.Spec.Containers[0].Name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 3}}},
		}
	}
}

func withCondition(kind string) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		c.Status.Conditions = append(c.Status.Conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue})
	}
}

// actions writes a plan as -name for a deletion, !name for one by force, +name for a creation and ~name for a stamp.
func actions(p *podPlan) string {
	var words []string
	for _, pod := range p.restamps {
		words = append(words, "~"+pod.Name)
	}
	for _, pod := range p.lost {
		words = append(words, "!"+pod.Name)
	}
	for _, deletion := range p.deletions {
		for _, pod := range deletion.pods {
			words = append(words, "-"+pod.Name)
		}
	}
	if p.createHead {
		words = append(words, "+h")
	}
	for _, creation := range p.creations {
		for _, replica := range creation.replicas {
			for _, host := range replica.hosts {
				word := fmt.Sprintf("+w%d", replica.index)
				if len(replica.hosts) > 1 || replica.name != "" {
					word += fmt.Sprintf(".%d", host)
				}
				words = append(words, word)
			}
		}
	}
	return strings.Join(words, " ")
}
