package validate

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/nodes"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// failover refuses what would keep a new cluster from taking over safely.
func (c *checker) failover(service *rayv1.RayService) {
	spec := &service.Spec
	if spec.Failover == nil {
		return
	}
	if rayspec.WorkerDrainSeconds(spec) < 1 {
		c.Faults.add(specPath.Child("failover", "workerDrainSeconds"), isBelowOne)
	}

	path := specPath.Child("rayClusterConfig")
	headPath := path.Child("headGroupSpec", "template", "spec")
	c.headCanMove(headPath, &spec.RayClusterConfig.HeadGroupSpec.Template.Spec)
	c.stateIsNotShared(path, service)

	for i, group := range spec.RayClusterConfig.WorkerGroupSpecs {
		containers := group.Template.Spec.Containers
		if len(containers) > 0 && hasOtherHookThanExec(&containers[0]) {
			containerPath := path.Child("workerGroupSpecs").Index(i).Child("template", "spec", "containers").Index(0)
			c.Faults.add(containerPath.Child("lifecycle", "preStop"),
				"cannot be shared with the drain of spec.failover: rewrite it as an exec command, or remove it")
		}
	}
}

func (c *checker) headCanMove(path *field.Path, head *corev1.PodSpec) {
	const problem = "could put the new head of spec.failover on the node that is being drained: "
	if head.NodeName != "" {
		c.Faults.add(path.Child("nodeName"), problem+"remove it")
	}

	for i, toleration := range head.Tolerations {
		const comparesNumbers = false
		isTolerated := func(taint corev1.Taint) bool {
			return toleration.ToleratesTaint(logr.Discard(), &taint, comparesNumbers)
		}
		if slices.ContainsFunc(nodes.DrainTaints, isTolerated) {
			c.Faults.add(path.Child("tolerations").Index(i), problem+"tolerate only the keys that you need")
		}
	}
}

func (c *checker) stateIsNotShared(path *field.Path, service *rayv1.RayService) {
	cluster := &rayv1.RayCluster{Spec: service.Spec.RayClusterConfig}
	cluster.Annotations = service.Annotations
	if !rayspec.FaultTolerant(cluster) {
		return
	}

	const shared = "would make the two clusters of spec.failover share their GCS's data: remove it, so that each has its own"
	options := ptr.Deref(cluster.Spec.GcsFaultToleranceOptions, rayv1.GcsFaultToleranceOptions{})
	optionsPath := path.Child("gcsFaultToleranceOptions")
	if options.ExternalStorageNamespace != "" {
		c.Faults.add(optionsPath.Child("externalStorageNamespace"), shared)
	}
	if options.Storage != nil && options.Storage.ClaimName != "" {
		c.Faults.add(optionsPath.Child("storage", "claimName"), shared)
	}
	if service.Annotations[rayv1.AnnotationStorageNamespace] != "" {
		c.Faults.add(annotationPath(rayv1.AnnotationStorageNamespace), shared)
	}
	if _, isSet := rayspec.Head(&cluster.Spec).Env(rayspec.EnvStorageNamespace); isSet {
		containerPath := path.Child("headGroupSpec", "template", "spec", "containers").Index(0)
		c.Faults.add(containerPath.Child("env").Key(rayspec.EnvStorageNamespace), shared)
	}
}
