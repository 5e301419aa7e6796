package raycluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// requestsInFlight bounds one cluster's share of the API server.
const requestsInFlight = 8

// act carries a plan out. A refusal in one group holds up no other.
func (p *pass) act(ctx context.Context, plan *plan) {
	maps.DeleteFunc(p.refusals, func(t task, _ refusal) bool { return t.onPods() && !slices.Contains(plan.refused, t) })
	if plan.tryFirst && !p.outcome(ctx, trialTask, p.tryNewPods(ctx)) {
		p.alarm.At(p.now) // to manage the old pods meanwhile
		return
	}
	if len(plan.restamps) > 0 {
		p.outcome(ctx, restampTask, inBatches(plan.restamps, func(pod *corev1.Pod) error { return p.restamp(ctx, pod) }))
	}
	blocked := map[string]bool{}
	for _, deletion := range plan.deletions {
		if !blocked[deletion.task.subject] {
			blocked[deletion.task.subject] = !p.deletePods(ctx, deletion)
		}
	}
	if plan.createHead && !p.createHead(ctx) {
		return
	}
	for _, creation := range plan.creations {
		// Replacing pods that could not be deleted would leave a surplus.
		if !blocked[creation.group.Name] {
			p.createWorkers(ctx, creation)
		}
	}
}

func (p *pass) deletePods(ctx context.Context, d deletion) bool {
	err := inBatches(d.pods, func(pod *corev1.Pod) error { return p.deletePod(ctx, pod, d.task == deleteAllTask) })
	if !p.outcome(ctx, d.task, err) {
		return false
	}
	p.announce(ctx, "Deleted"+strings.TrimSuffix(d.task.kind, "Collection"), fmt.Sprintf("Deleted %s: %s", describePods(d.pods), d.why))
	return true
}

// deletePod gives no time to drain to a worker that goes together with its head.
func (p *pass) deletePod(ctx context.Context, pod *corev1.Pod, withHead bool) error {
	var options []client.DeleteOption
	for _, group := range rayspec.Workers(&p.cluster.Spec) {
		if withHead && group.Name == groupOf(pod) && group.DrainSeconds() > 0 {
			options = append(options, client.GracePeriodSeconds(max(group.GraceSeconds(), 1)))
		}
	}
	err := p.Delete(ctx, pod, options...)
	if err == nil {
		p.memory.ledger.Deleted(pod.Name, p.now)
	}
	return err
}

func (p *pass) restamp(ctx context.Context, pod *corev1.Pod) error {
	return p.annotate(ctx, pod, map[string]string{
		rayv1.AnnotationSpecHash: p.hashFor(pod), rayv1.AnnotationHashVersion: desired.HashVersion,
		rayv1.AnnotationPosture: p.postureOf(pod).String(),
	})
}

func (p *pass) annotate(ctx context.Context, pod *corev1.Pod, annotations map[string]string) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": pod.UID, "annotations": annotations}})
	if err != nil {
		return err
	}
	target := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	return client.IgnoreNotFound(p.Client.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch)))
}

// inBatches calls do in parallel batches of 1, 2, 4 and so on, and stops after the first batch with
// an error: a request that is bound to fail is then sent once, not hundreds of times.
func inBatches[T any](items []T, do func(T) error) error {
	for size := 1; len(items) > 0; size = min(size*2, requestsInFlight) {
		var batch errgroup.Group
		size = min(size, len(items))
		for _, item := range items[1:size] {
			batch.Go(func() error { return do(item) })
		}
		err := do(items[0])
		if others := batch.Wait(); err == nil {
			err = others
		}
		if err != nil {
			return err
		}
		items = items[size:]
	}
	return nil
}

func describePods(pods []*corev1.Pod) string {
	const shown = 3
	var names []string
	for _, pod := range pods[:min(len(pods), shown)] {
		names = append(names, pod.Name)
	}
	switch list := strings.Join(names, ", "); {
	case len(pods) == 1:
		return "pod " + list
	case len(pods) > shown:
		return fmt.Sprintf("pods %s and %d more", list, len(pods)-shown)
	default:
		return "pods " + list
	}
}

func (t task) onPods() bool {
	return slices.Contains([]string{kindAnyPod, kindHeadPod, kindWorkerPod, kindWholeGroup, kindAllPods}, t.kind)
}

// eventReason is KubeRay's reason for a refused task, which alerts match.
func (t task) eventReason(err error) string {
	switch {
	case t == tlsTask:
		return "MTLSFailedToReconcile"
	case t.kind == kindNetworkPolicy && errors.Is(err, apply.ErrForeign):
		return "NetworkPolicyNameCollision"
	}
	return "FailedTo" + string(t.verb) + t.kind
}

// replicaFailure is the reason of the ReplicaFailure condition for a refused task, or empty.
func (t task) replicaFailure() string {
	switch {
	case t.verb == apply.Update:
		return ""
	case t.kind == kindAllPods:
		return "FailedDeleteAllPods"
	case t.kind == kindHeadPod:
		return "Failed" + string(t.verb) + kindHeadPod
	case t.kind == kindWorkerPod || t.kind == kindWholeGroup:
		return "Failed" + string(t.verb) + kindWorkerPod
	}
	return ""
}
