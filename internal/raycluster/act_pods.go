package raycluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// requestsInFlight bounds one cluster's share of the API server.
const requestsInFlight = 8

// actOnPods carries a plan out. A refusal in one group holds up no other.
func (p *pass) actOnPods(ctx context.Context, plan *podPlan) {
	p.alarm.At(plan.alarm.Next)
	p.forgetRefusals(func(t task) bool { return t.onPods() && t != discardTask && !slices.Contains(plan.refused, t) })
	p.memory.newPods.forgetPlanned(plan)

	if len(plan.lost) > 0 {
		p.deleteLostPods(ctx, plan.lost)
	}
	if plan.tryFirst {
		err := p.tryNewPods(ctx, plan)
		p.record(ctx, trialTask, err)
		if err != nil {
			p.alarm.At(p.now) // the next pass manages the old pods meanwhile
			return
		}
	}
	if len(plan.restamps) > 0 {
		err := inBatches(plan.restamps, func(pod *corev1.Pod) error { return p.restamp(ctx, pod) })
		p.record(ctx, restampTask, err)
	}

	deletions := p.holdForLastSnapshot(ctx, plan)
	refusedGroups := p.deleteInOrder(ctx, deletions)
	if plan.createHead {
		created := p.createHead(ctx)
		if !created {
			return
		}
	}
	for _, creation := range plan.creations {
		// Replacing pods that could not be deleted would leave a surplus.
		if !refusedGroups.Has(creation.group.Name) {
			p.createWorkers(ctx, creation)
		}
	}
}

// deleteInOrder returns the groups in which a deletion was refused. It skips their later deletions.
func (p *pass) deleteInOrder(ctx context.Context, deletions []deletion) sets.Set[string] {
	refused := sets.New[string]()
	for _, d := range deletions {
		if refused.Has(d.task.subject) {
			continue
		}
		err := p.deletePods(ctx, d)
		p.record(ctx, d.task, err)
		if err != nil {
			refused.Insert(d.task.subject)
			continue
		}
		reason := reasons.Done(apply.Delete, strings.TrimSuffix(d.task.kind, "Collection"))
		p.announce(ctx, reason, fmt.Sprintf("Deleted %s: %s", describePods(d.pods), d.why))
	}
	return refused
}

func (p *pass) deletePods(ctx context.Context, d deletion) error {
	return inBatches(d.pods, func(pod *corev1.Pod) error {
		var options []client.DeleteOption
		if d.task == deleteAllTask {
			options = p.withoutDrain(pod)
		}
		if err := p.Delete(ctx, pod, options...); err != nil {
			return err
		}
		p.memory.ledger.Deleted(pod, p.now)
		return nil
	})
}

// deleteLostPods takes pods out of the API at once, and so out of every Service and of DNS.
func (p *pass) deleteLostPods(ctx context.Context, pods []*corev1.Pod) {
	err := inBatches(pods, func(pod *corev1.Pod) error {
		if err := p.Delete(ctx, pod, client.GracePeriodSeconds(0)); err != nil {
			return err
		}
		p.memory.ledger.Deleted(pod, p.now)
		return nil
	})
	p.record(ctx, deleteLostTask, err)
	if err == nil {
		p.warn(ctx, reasons.DeletedLostPod, fmt.Sprintf("Deleted %s by force: the node does not answer", describePods(pods)))
	}
}

// withoutDrain takes the time to drain from a worker that goes together with its head.
func (s *snapshot) withoutDrain(pod *corev1.Pod) []client.DeleteOption {
	for _, group := range rayspec.Workers(&s.cluster.Spec) {
		if group.Name == podstate.Group(pod) && group.DrainSeconds() > 0 {
			return []client.DeleteOption{client.GracePeriodSeconds(max(group.GraceSeconds(), 1))}
		}
	}
	return nil
}

func (p *pass) restamp(ctx context.Context, pod *corev1.Pod) error {
	return p.annotate(ctx, pod, p.missingStamps(pod))
}

// annotate changes that very pod, and no later one of its name.
func (p *pass) annotate(ctx context.Context, pod *corev1.Pod, annotations map[string]string) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": pod.UID, "annotations": annotations}})
	if err != nil {
		return err
	}
	target := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	return client.IgnoreNotFound(p.Client.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch)))
}

// inBatches calls do in parallel batches of 1, 2, 4 and so on, and stops after the first batch with
// an error. A request that is bound to fail is then sent once, not hundreds of times.
func inBatches[T any](items []T, do func(T) error) error {
	for size := 1; len(items) > 0; size = min(size*2, requestsInFlight) {
		size = min(size, len(items))
		var others errgroup.Group
		for _, item := range items[1:size] {
			others.Go(func() error { return do(item) })
		}
		err := do(items[0])
		if err := cmp.Or(err, others.Wait()); err != nil {
			return err
		}
		items = items[size:]
	}
	return nil
}
