package raycluster

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/children"
)

// gangPlan is what to do to the gang scheduler's objects, which must exist before the pods.
type gangPlan struct {
	// resized is deleted, to be made anew in a later pass.
	resized client.Object
	// applies are in order: each needs the one before it.
	applies []children.Child
}

func (p childPlanner) planGang() {
	gang := p.wantedWith(children.Gang)
	for _, child := range gang {
		if err := p.missingAPIs[kindOf(child.Object)]; err != nil {
			const format = "the operator schedules gangs with %s, but %w: install it, or label the cluster heliostat.ray.io/batch-scheduler=none"
			p.blockOn(childTask(apply.Create, child.Object), fmt.Errorf(format, p.builder.Scheduler(), err))
			return
		}
	}
	for _, child := range slices.Backward(gang) {
		if existing := p.workloads[children.IDOf(child.Object)]; p.mustBeMadeAnew(existing, child) {
			p.gang.resized = existing
			p.alarm.At(p.now.Add(backoff.FirstDelay))
			return
		}
	}
	p.gang.applies = gang
}

// mustBeMadeAnew is for the workload API's objects, whose size cannot be edited.
func (s *snapshot) mustBeMadeAnew(existing *unstructured.Unstructured, wanted children.Child) bool {
	if existing == nil || !s.owns(existing) {
		return false
	}
	return existing.GetDeletionTimestamp() != nil || gangSizeIn(existing) != gangSizeIn(wanted.Object.(*unstructured.Unstructured))
}

func gangSizeIn(object *unstructured.Unstructured) int64 {
	spec, _ := object.Object["spec"].(map[string]any)
	if templates, _ := spec["podGroupTemplates"].([]any); len(templates) > 0 {
		spec, _ = templates[0].(map[string]any)
	}
	size, _, _ := unstructured.NestedInt64(spec, "schedulingPolicy", "gang", "minCount")
	return size
}
