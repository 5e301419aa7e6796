package rayservice

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// updateInPlace edits a cluster towards wanted as far as that needs no new cluster, and returns the blueprint that
// the cluster then has.
func (b *blueprint) updateInPlace(cluster *rayv1.RayCluster, wanted *blueprint) *blueprint {
	// The cluster takes its values from a copy, so that writing to it cannot reach the snapshot.
	wantedSpec := wanted.Spec.DeepCopy()

	cluster.Labels = passOnKeys(b.Labels, wanted.Labels, cluster.Labels)
	cluster.Annotations = passOnKeys(b.Annotations, wanted.Annotations, cluster.Annotations)
	passOnEdits(&b.Spec, wantedSpec, &cluster.Spec)
	if len(b.changes(wanted)) > 0 {
		passOnPolicy(b.Spec.NetworkPolicy, wantedSpec.NetworkPolicy, &cluster.Spec)
		next := b.withInPlaceFieldsOf(wanted)
		next.Spec.NetworkPolicy = policyFor(&cluster.Spec, wantedSpec.NetworkPolicy)
		return next
	}

	for _, group := range wantedSpec.WorkerGroupSpecs {
		appended := findGroup(&b.Spec, group.GroupName) == nil
		if appended && findGroup(&cluster.Spec, group.GroupName) == nil {
			cluster.Spec.WorkerGroupSpecs = append(cluster.Spec.WorkerGroupSpecs, group)
		}
	}
	passOnPolicy(b.Spec.NetworkPolicy, wantedSpec.NetworkPolicy, &cluster.Spec)
	return wanted
}

// withInPlaceFieldsOf makes a blueprint that has this one's shape and network policy, and the rest from wanted.
func (b *blueprint) withInPlaceFieldsOf(wanted *blueprint) *blueprint {
	next := &blueprint{
		Generation:  b.Generation,
		Labels:      wanted.Labels,
		Annotations: wanted.Annotations,
		Spec:        *b.Spec.DeepCopy(),
	}
	passOnEdits(&b.Spec, &wanted.Spec, &next.Spec)
	return next
}

// passOnEdits makes in a live spec the edits that lead from before to after, where they need no new cluster.
// A field that was not edited keeps whatever the autoscaler or anyone else has made it.
func passOnEdits(before, after, live *rayv1.RayClusterSpec) {
	passOnHeadService(before, after, live)
	passOnValue(before.DisruptionBudget, after.DisruptionBudget, &live.DisruptionBudget)
	passOnValue(before.NodeLossTimeoutSeconds, after.NodeLossTimeoutSeconds, &live.NodeLossTimeoutSeconds)
	passOnCleanup(before, after, live)
	if live.TLSOptions != nil {
		live.TLSOptions.RestartBeforeExpiry = rayspec.TLSOptions(after).RestartBeforeExpiry
	}
	passOnGroupSizes(before, after, live)
}

func passOnHeadService(before, after, live *rayv1.RayClusterSpec) {
	live.HeadServiceAnnotations = passOnKeys(
		before.HeadServiceAnnotations, after.HeadServiceAnnotations, live.HeadServiceAnnotations,
	)

	service := live.HeadGroupSpec.HeadService
	if service == nil {
		return
	}
	serviceBefore := ptr.Deref(before.HeadGroupSpec.HeadService, corev1.Service{})
	serviceAfter := ptr.Deref(after.HeadGroupSpec.HeadService, corev1.Service{})
	service.Labels = passOnKeys(serviceBefore.Labels, serviceAfter.Labels, service.Labels)
	service.Annotations = passOnKeys(serviceBefore.Annotations, serviceAfter.Annotations, service.Annotations)
}

func passOnCleanup(before, after, live *rayv1.RayClusterSpec) {
	optionsBefore := before.GcsFaultToleranceOptions
	optionsAfter := after.GcsFaultToleranceOptions
	options := live.GcsFaultToleranceOptions
	if optionsBefore != nil && optionsAfter != nil && options != nil {
		passOnValue(optionsBefore.CleanupResources, optionsAfter.CleanupResources, &options.CleanupResources)
	}
}

func passOnGroupSizes(before, after, live *rayv1.RayClusterSpec) {
	for i := range after.WorkerGroupSpecs {
		groupAfter := &after.WorkerGroupSpecs[i]
		groupBefore := findGroup(before, groupAfter.GroupName)
		group := findGroup(live, groupAfter.GroupName)
		if groupBefore == nil || group == nil {
			continue
		}

		passOnValue(groupBefore.MinReplicas, groupAfter.MinReplicas, &group.MinReplicas)
		passOnValue(groupBefore.MaxReplicas, groupAfter.MaxReplicas, &group.MaxReplicas)
		if !rayspec.Autoscaling(live) {
			passOnValue(groupBefore.Replicas, groupAfter.Replicas, &group.Replicas)
			passOnValue(groupBefore.ScaleStrategy, groupAfter.ScaleStrategy, &group.ScaleStrategy)
		}
	}
}

func passOnValue[T any](before, after T, live *T) {
	if !reflect.DeepEqual(before, after) {
		*live = after
	}
}

// passOnKeys gives a copy of live with the keys added, changed and removed that were so between before and after.
func passOnKeys(before, after, live map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, live)

	for key := range before {
		if _, kept := after[key]; !kept {
			delete(merged, key)
		}
	}
	for key, value := range after {
		if old, known := before[key]; !known || old != value {
			merged[key] = value
		}
	}
	return merged
}

func findGroup(spec *rayv1.RayClusterSpec, name string) *rayv1.WorkerGroupSpec {
	for i := range spec.WorkerGroupSpecs {
		if spec.WorkerGroupSpecs[i].GroupName == name {
			return &spec.WorkerGroupSpecs[i]
		}
	}
	return nil
}
