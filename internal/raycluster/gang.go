package raycluster

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/optional"
)

const podGroupProtection = "scheduling.k8s.io/podgroup-protection"

// syncGang makes the scheduler's objects before the pods. A suspended cluster asks for none, so they are pruned.
func (p *pass) syncGang(ctx context.Context) {
	if p.suspension() != active {
		return
	}
	objects := p.build.Gang()
	for _, object := range objects {
		p.keep(object)
		if err := p.optional.Require(ctx, object.GroupVersionKind(), p.cluster.Namespace); err != nil {
			err = fmt.Errorf("the operator schedules gangs with %s, but %w: install it, or label the cluster heliostat.ray.io/batch-scheduler=none", p.build.Scheduler(), err)
			p.childFailed(ctx, task{apply.Create, object.GetKind(), object.GetName()}, err, true)
			return
		}
	}
	if len(objects) > 0 && objects[0].GroupVersionKind() == desired.WorkloadKind && p.dropResizedWorkload(ctx, objects) {
		return
	}
	for _, object := range objects {
		if p.applyChild(ctx, child{Object: object, essential: true}) == nil {
			return
		}
	}
}

// dropResizedWorkload deletes the workload API's objects, which cannot be edited, if their size is no longer the
// gang's. It reports whether it has to be called again.
func (p *pass) dropResizedWorkload(ctx context.Context, objects []*unstructured.Unstructured) bool {
	for _, wanted := range slices.Backward(objects) {
		live := optional.ObjectOf(wanted.GroupVersionKind())
		if p.Get(ctx, client.ObjectKeyFromObject(wanted), live) != nil || !p.owns(live) || live.GetDeletionTimestamp() == nil && gangSizeIn(live) == gangSizeIn(wanted) {
			continue
		}
		if err := p.remove(ctx, live); err != nil {
			p.childFailed(ctx, task{apply.Delete, live.GetKind(), live.GetName()}, err, true)
		}
		p.block(cause{"Starting", "the gang's size is being changed", rankStarting})
		p.alarm.At(p.now.Add(firstRetryDelay))
		return true
	}
	return false
}

func gangSizeIn(object *unstructured.Unstructured) int64 {
	spec, _ := object.Object["spec"].(map[string]any)
	if templates, _ := spec["podGroupTemplates"].([]any); len(templates) > 0 {
		spec, _ = templates[0].(map[string]any)
	}
	size, _, _ := unstructured.NestedInt64(spec, "schedulingPolicy", "gang", "minCount")
	return size
}

// remove deletes a child. Kubernetes would hold a PodGroup for as long as a pod names it.
func (p *pass) remove(ctx context.Context, object client.Object) error {
	if at := slices.Index(object.GetFinalizers(), podGroupProtection); at >= 0 {
		if err := finalizer.Remove(ctx, p.Client, object, podGroupProtection); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return p.Delete(ctx, object)
}
