package rayservice

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// blueprint is what a service last asked of one cluster. The spec is compared with this, and never with
// the cluster itself, which the autoscaler, Kueue and webhooks edit. It is stored: fields may only be added.
type blueprint struct {
	// Generation is the service's when the blueprint last had the spec's shape. Until it moves nobody has
	// edited the spec, whatever defaults a newer CRD fills in.
	Generation  int64                `json:"generation,omitempty"`
	Labels      map[string]string    `json:"labels,omitempty"`
	Annotations map[string]string    `json:"annotations,omitempty"`
	Spec        rayv1.RayClusterSpec `json:"spec"`
}

var stampKeys = []string{rayv1.AnnotationShapeHash, rayv1.AnnotationWorkerGroups, rayv1.AnnotationHashVersion}

func blueprintOf(cluster *rayv1.RayCluster, generation int64) *blueprint {
	return &blueprint{generation, maps.Clone(cluster.Labels), maps.Clone(cluster.Annotations), *cluster.Spec.DeepCopy()}
}

// storedBlueprint is nil if another operator had the cluster last.
func storedBlueprint(cluster *rayv1.RayCluster) *blueprint {
	b := &blueprint{}
	if cluster.Annotations[rayv1.AnnotationHashVersion] != desired.HashVersion ||
		json.Unmarshal([]byte(packed.Unpack(cluster.Annotations[rayv1.AnnotationBlueprint])), b) != nil {
		return nil
	}
	return b
}

// stamp stores the blueprint on a cluster, unless it is there.
func (b *blueprint) stamp(cluster *rayv1.RayCluster) {
	text, _ := json.Marshal(b) // it was decoded from JSON
	setPacked(cluster, rayv1.AnnotationBlueprint, string(text))
	cluster.Annotations[rayv1.AnnotationShapeHash] = desired.Digest(shape(&b.Spec))
	cluster.Annotations[rayv1.AnnotationWorkerGroups] = strconv.Itoa(len(b.Spec.WorkerGroupSpecs))
	cluster.Annotations[rayv1.AnnotationHashVersion] = desired.HashVersion
}

func setPacked(cluster *rayv1.RayCluster, key, text string) {
	if packed.Unpack(cluster.Annotations[key]) != text {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, key, packed.Pack(text))
	}
}

// changes names the fields in which wanted differs so that only a new cluster will do. Appended groups do not count.
func (b *blueprint) changes(wanted *blueprint) []string {
	if b.Generation == wanted.Generation {
		return nil
	}
	spec := wanted.Spec
	spec.WorkerGroupSpecs = spec.WorkerGroupSpecs[:min(len(spec.WorkerGroupSpecs), len(b.Spec.WorkerGroupSpecs))]
	return differences("spec.rayClusterConfig", shape(&b.Spec), shape(&spec))
}

// shape is the meaning of the part of a spec that cannot change in place.
func shape(whole *rayv1.RayClusterSpec) any {
	spec := whole.DeepCopy()
	spec.Suspend, spec.UpgradeStrategy, spec.HeadServiceAnnotations, spec.DisruptionBudget = nil, nil, nil, nil
	if storage := spec.GcsFaultToleranceOptions; storage != nil {
		storage.CleanupResources, storage.Backend = nil, cmp.Or(storage.Backend, rayv1.GcsBackendRedis)
	}
	if service := spec.HeadGroupSpec.HeadService; service != nil {
		service.Labels, service.Annotations = nil, nil
	}
	if spec.TLSOptions != nil {
		spec.TLSOptions.RestartBeforeExpiry = false
	}
	if !rayspec.Autoscaling(spec) {
		spec.EnableInTreeAutoscaling = nil
	}
	if spec.AuthOptions != nil {
		spec.AuthOptions.Mode = cmp.Or(spec.AuthOptions.Mode, rayv1.AuthModeToken)
	}
	for _, group := range rayspec.Groups(spec) {
		pod := &group.Template.Spec
		pod.Tolerations, pod.SchedulingGates = nil, nil
		if worker := group.Worker; worker != nil {
			worker.Replicas, worker.MinReplicas, worker.MaxReplicas, worker.ScaleStrategy = nil, nil, nil, rayv1.ScaleStrategy{}
			worker.NumOfHosts, worker.Priority = cmp.Or(worker.NumOfHosts, 1), new(ptr.Deref(worker.Priority, 0))
		}
	}
	return desired.Meaning(spec)
}

// differences lists the paths at which two JSON values differ.
func differences(path string, a, b any) (paths []string) {
	objectA, okA := a.(map[string]any)
	objectB, okB := b.(map[string]any)
	listA, _ := a.([]any)
	listB, _ := b.([]any)
	switch {
	case okA && okB:
		for _, key := range sets.List(sets.KeySet(objectA).Union(sets.KeySet(objectB))) {
			paths = append(paths, differences(path+"."+key, objectA[key], objectB[key])...)
		}
	case len(listA) > 0 && len(listA) == len(listB):
		for i := range listA {
			paths = append(paths, differences(fmt.Sprintf("%s[%d]", path, i), listA[i], listB[i])...)
		}
	case !reflect.DeepEqual(a, b):
		paths = []string{path}
	}
	return paths
}

// passOn makes in a cluster's spec the edits that lead from was to now, where they need no new cluster.
// A field that was not edited keeps whatever the autoscaler or anyone else has made it.
func passOn(was, now, cluster *rayv1.RayClusterSpec) {
	cluster.HeadServiceAnnotations = passOnKeys(was.HeadServiceAnnotations, now.HeadServiceAnnotations, cluster.HeadServiceAnnotations)
	if service := cluster.HeadGroupSpec.HeadService; service != nil {
		was, now := ptr.Deref(was.HeadGroupSpec.HeadService, corev1.Service{}), ptr.Deref(now.HeadGroupSpec.HeadService, corev1.Service{})
		service.Labels, service.Annotations = passOnKeys(was.Labels, now.Labels, service.Labels), passOnKeys(was.Annotations, now.Annotations, service.Annotations)
	}
	passOnValue(was.DisruptionBudget, now.DisruptionBudget, &cluster.DisruptionBudget)
	if was, now, live := was.GcsFaultToleranceOptions, now.GcsFaultToleranceOptions, cluster.GcsFaultToleranceOptions; was != nil && now != nil && live != nil {
		passOnValue(was.CleanupResources, now.CleanupResources, &live.CleanupResources)
	}
	if cluster.TLSOptions != nil {
		cluster.TLSOptions.RestartBeforeExpiry = rayspec.TLSOptions(now).RestartBeforeExpiry
	}
	for _, group := range now.WorkerGroupSpecs {
		before, live := findGroup(was, group.GroupName), findGroup(cluster, group.GroupName)
		if before == nil || live == nil {
			continue
		}
		passOnValue(before.MinReplicas, group.MinReplicas, &live.MinReplicas)
		passOnValue(before.MaxReplicas, group.MaxReplicas, &live.MaxReplicas)
		if !rayspec.Autoscaling(cluster) {
			passOnValue(before.Replicas, group.Replicas, &live.Replicas)
			passOnValue(before.ScaleStrategy, group.ScaleStrategy, &live.ScaleStrategy)
		}
	}
}

func passOnValue[T any](was, now T, live *T) {
	if !reflect.DeepEqual(was, now) {
		*live = now
	}
}

func passOnKeys(was, now, live map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, live)
	for key := range was {
		if _, kept := now[key]; !kept {
			delete(merged, key)
		}
	}
	for key, value := range now {
		if before, known := was[key]; !known || before != value {
			merged[key] = value
		}
	}
	return merged
}

func findGroup(spec *rayv1.RayClusterSpec, name string) *rayv1.WorkerGroupSpec {
	if i := slices.IndexFunc(spec.WorkerGroupSpecs, func(g rayv1.WorkerGroupSpec) bool { return g.GroupName == name }); i >= 0 {
		return &spec.WorkerGroupSpecs[i]
	}
	return nil
}

// follow edits a cluster in place as far as wanted allows, and returns the blueprint that it then has.
func (b *blueprint) follow(wanted *blueprint, cluster *rayv1.RayCluster) *blueprint {
	cluster.Labels = passOnKeys(b.Labels, wanted.Labels, cluster.Labels)
	cluster.Annotations = passOnKeys(b.Annotations, wanted.Annotations, cluster.Annotations)
	passOn(&b.Spec, &wanted.Spec, &cluster.Spec)
	if len(b.changes(wanted)) > 0 {
		return b.withInPlaceFieldsOf(wanted)
	}
	for _, group := range wanted.Spec.WorkerGroupSpecs {
		if findGroup(&b.Spec, group.GroupName) == nil && findGroup(&cluster.Spec, group.GroupName) == nil {
			cluster.Spec.WorkerGroupSpecs = append(cluster.Spec.WorkerGroupSpecs, group)
		}
	}
	return wanted
}

// withInPlaceFieldsOf keeps the blueprint's shape, and takes the rest from wanted.
func (b *blueprint) withInPlaceFieldsOf(wanted *blueprint) *blueprint {
	next := &blueprint{b.Generation, wanted.Labels, wanted.Annotations, *b.Spec.DeepCopy()}
	passOn(&b.Spec, &wanted.Spec, &next.Spec)
	return next
}
