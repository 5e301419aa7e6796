package rayservice

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// maxPath bounds the name of a changed field, which has the user's keys in it and goes into status.
const maxPath = 500

// blueprint is what a service last asked of one cluster. The spec is compared with this, and never with
// the cluster itself, which the autoscaler, Kueue and webhooks edit. It is stored: fields may only be added.
type blueprint struct {
	// Generation is the service's when the blueprint last had the spec's shape. Until it moves nobody has
	// edited the spec, whatever defaults a newer CRD fills in.
	Generation  int64                `json:"generation,omitempty"`
	Labels      map[string]string    `json:"labels,omitempty"`
	Annotations map[string]string    `json:"annotations,omitempty"`
	Spec        rayv1.RayClusterSpec `json:"spec"`
	// Code is a digest of the Serve config's code. It is empty unless a change of code takes a new cluster.
	Code string `json:"code,omitempty"`
}

// newBlueprint leaves out the annotations that storeOn derives from the blueprint.
func newBlueprint(cluster *rayv1.RayCluster, generation int64) *blueprint {
	annotations := maps.Clone(cluster.Annotations)
	delete(annotations, rayv1.AnnotationShapeHash)
	delete(annotations, rayv1.AnnotationWorkerGroups)
	delete(annotations, rayv1.AnnotationHashVersion)

	return &blueprint{
		Generation:  generation,
		Labels:      maps.Clone(cluster.Labels),
		Annotations: annotations,
		Spec:        *cluster.Spec.DeepCopy(),
	}
}

// storedBlueprint is nil if another operator had the cluster last.
func storedBlueprint(cluster *rayv1.RayCluster) *blueprint {
	if cluster.Annotations[rayv1.AnnotationHashVersion] != desired.HashVersion {
		return nil
	}

	stored := &blueprint{}
	text := blueprintText(cluster)
	if err := json.Unmarshal([]byte(text), stored); err != nil {
		return nil
	}
	return stored
}

// storeOn writes the blueprint into a cluster's annotations.
func (b *blueprint) storeOn(cluster *rayv1.RayCluster) {
	text, _ := json.Marshal(b) // the spec was decoded from JSON
	setPacked(cluster, rayv1.AnnotationBlueprint, string(text))
	cluster.Annotations[rayv1.AnnotationShapeHash] = desired.Digest(desired.Meaning(normalized(&b.Spec)))
	cluster.Annotations[rayv1.AnnotationWorkerGroups] = strconv.Itoa(len(b.Spec.WorkerGroupSpecs))
	cluster.Annotations[rayv1.AnnotationHashVersion] = desired.HashVersion
}

// setPacked compares the unpacked text, because another release may compress the same text differently.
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
	groupsInBoth := min(len(spec.WorkerGroupSpecs), len(b.Spec.WorkerGroupSpecs))
	spec.WorkerGroupSpecs = spec.WorkerGroupSpecs[:groupsInBoth]
	if desired.IsAbridged(&b.Spec) {
		spec = *desired.Abridged(&spec)
	}

	changed := changedFields("spec.rayClusterConfig", shape(&b.Spec), shape(&spec))
	for i, path := range changed {
		path = strings.TrimSuffix(path, ".metadata.annotations."+desired.AbridgedKey)
		changed[i] = clip.Text(path, maxPath)
	}
	return changed
}

func changedFields(path string, before, after *rayv1.RayClusterSpec) []string {
	changed := differences(path, desired.Meaning(before), desired.Meaning(after))
	if len(changed) > 0 {
		return changed
	}

	emptyBefore := sets.New(desired.EmptyFields(before)...)
	emptyAfter := sets.New(desired.EmptyFields(after)...)
	for _, field := range sets.List(emptyBefore.SymmetricDifference(emptyAfter)) {
		changed = append(changed, path+field)
	}
	return changed
}

// shape is the part of a spec that cannot change in place.
func shape(whole *rayv1.RayClusterSpec) *rayv1.RayClusterSpec {
	spec := normalized(whole)
	spec.NetworkPolicy = nil
	return spec
}

// normalized is the shape with the network policy, which the stored hash has always covered.
func normalized(whole *rayv1.RayClusterSpec) *rayv1.RayClusterSpec {
	spec := whole.DeepCopy()
	clearInPlaceFields(spec)
	normalizeDefaults(spec)
	normalizeDrains(spec)
	return spec
}

// clearInPlaceFields clears the fields that need no new cluster.
func clearInPlaceFields(spec *rayv1.RayClusterSpec) {
	spec.Suspend = nil
	spec.UpgradeStrategy = nil
	spec.HeadServiceAnnotations = nil
	spec.DisruptionBudget = nil
	spec.NodeLossTimeoutSeconds = nil
	if spec.GcsFaultToleranceOptions != nil {
		spec.GcsFaultToleranceOptions.CleanupResources = nil
	}
	if service := spec.HeadGroupSpec.HeadService; service != nil {
		service.Labels = nil
		service.Annotations = nil
	}
	if spec.TLSOptions != nil {
		spec.TLSOptions.RestartBeforeExpiry = false
	}

	for _, group := range rayspec.Groups(spec) {
		group.Template.Spec.Tolerations = nil
		group.Template.Spec.SchedulingGates = nil
	}
	for i := range spec.WorkerGroupSpecs {
		group := &spec.WorkerGroupSpecs[i]
		group.Replicas = nil
		group.MinReplicas = nil
		group.MaxReplicas = nil
		group.ScaleStrategy = rayv1.ScaleStrategy{}
	}
}

// normalizeDefaults makes a default that is spelt out equal to one that is left out.
func normalizeDefaults(spec *rayv1.RayClusterSpec) {
	if storage := spec.GcsFaultToleranceOptions; storage != nil {
		storage.Backend = cmp.Or(storage.Backend, rayv1.GcsBackendRedis)
	}
	if !rayspec.Autoscaling(spec) {
		spec.EnableInTreeAutoscaling = nil
	}
	if spec.AuthOptions != nil {
		spec.AuthOptions.Mode = cmp.Or(spec.AuthOptions.Mode, rayv1.AuthModeToken)
	}
	if rayspec.InMesh(spec) {
		spec.ServiceMesh.WorkerPorts = new(rayspec.WorkerPortCount(spec))
	}
	for i := range spec.WorkerGroupSpecs {
		group := &spec.WorkerGroupSpecs[i]
		group.NumOfHosts = cmp.Or(group.NumOfHosts, 1)
		group.Priority = new(ptr.Deref(group.Priority, 0))
	}
}

// normalizeDrains makes the drain annotation equal to the field that it stands for.
func normalizeDrains(spec *rayv1.RayClusterSpec) {
	for _, group := range rayspec.Groups(spec) {
		if seconds, annotated := group.AnnotatedDrain(); annotated && !group.IsHead() {
			group.Worker.DrainTimeoutSeconds = &seconds
		}
		*group.Template = group.TemplateWithoutDrain()
	}
}

// differences lists the paths at which two JSON values differ.
func differences(path string, a, b any) []string {
	objectA, aIsObject := a.(map[string]any)
	objectB, bIsObject := b.(map[string]any)
	listA, _ := a.([]any)
	listB, _ := b.([]any)

	var paths []string
	switch {
	case aIsObject && bIsObject:
		keys := sets.KeySet(objectA).Union(sets.KeySet(objectB))
		for _, key := range sets.List(keys) {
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
