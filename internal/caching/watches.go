package caching

import (
	"context"
	"crypto/sha256"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/leanread"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/protoprune"
)

// largestSharedSpec, in bytes of JSON, bounds what recentSpecs holds of clusters that are gone.
const largestSharedSpec = 32 << 10

// recentSpecs has the latest specs of RayClusters, by the digest of their JSON.
var recentSpecs = lru.New(128)

// watchFormat is how to read the watch of a kind of which there are many objects, or large ones.
func watchFormat(kind runtime.Object) (format leanread.Format, found bool) {
	switch kind.(type) {
	case *corev1.Pod:
		return leanread.Protobuf(&corev1.Pod{}, unreadOfPod), true
	case *corev1.Service:
		rules := protoprune.For[corev1.Service]()
		rules.In("ObjectMeta").Drop("ManagedFields")
		return leanread.Protobuf(&corev1.Service{}, rules), true
	case *rayv1.RayCluster:
		return leanread.JSON(decodeCluster), true
	case *rayv1.RayJob, *rayv1.RayService:
		return leanread.JSON(func(parts leanread.Parts) (runtime.Object, error) {
			object := kind.DeepCopyObject()
			return object, object.(json.Unmarshaler).UnmarshalJSON(parts.Join())
		}), true
	}
	return leanread.Format{}, false
}

// ForTrimming gives a context for a request about a pod whose answer serves only TrimPod.
func ForTrimming(ctx context.Context) context.Context { return leanread.Pruning(ctx, unreadOfPod) }

// unreadOfPod has the large parts of a pod that TrimPod has no use for.
var unreadOfPod = func() *protoprune.Rules {
	pod := protoprune.For[corev1.Pod]()

	metadata := pod.In("ObjectMeta")
	metadata.Drop("ManagedFields")
	metadata.In("Labels").KeepNamed(podstate.LabelsRead...)
	metadata.In("Annotations").KeepNamed(podstate.AnnotationsRead...)
	metadata.In("Annotations").KeepNamed(metav1.InitialEventsAnnotationKey) // it marks the end of a streamed list

	spec := pod.In("Spec")
	spec.Drop("Affinity", "Tolerations", "SecurityContext")
	spec.In("Volumes").KeepNamed(desired.TLSVolume)
	for _, containers := range []*protoprune.Rules{spec.In("InitContainers"), spec.In("Containers")} {
		containers.Drop("Image", "Command", "Args", "Ports", "EnvFrom", "VolumeMounts", "SecurityContext")
		containers.Drop("LivenessProbe", "ReadinessProbe", "StartupProbe", "Lifecycle")
		containers.In("Env").KeepNamed(variablesRead...)
		containers.In("Resources").Drop("Limits")
	}
	return pod
}()

// decodeCluster spares decoding a spec again at each change of status, and has clusters of one spec share it.
func decodeCluster(parts leanread.Parts) (runtime.Object, error) {
	cluster := &rayv1.RayCluster{}
	if len(parts.Spec) > largestSharedSpec {
		return cluster, cluster.UnmarshalJSON(parts.Join())
	}

	digest := sha256.Sum256([]byte(parts.Spec))
	known, found := recentSpecs.Get(digest)
	if found {
		parts.Spec = ""
	}
	if err := cluster.UnmarshalJSON(parts.Join()); err != nil || cluster.DecodeError != "" {
		return cluster, err
	}

	if found {
		cluster.Spec = *known.(*rayv1.RayClusterSpec)
	} else {
		recentSpecs.Add(digest, new(cluster.Spec))
	}
	return cluster, nil
}
