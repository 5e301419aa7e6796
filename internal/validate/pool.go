package validate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// maxPoolName leaves room for the suffix of a cluster's name.
const maxPoolName = maxClusterName - 1 - desired.SuffixLength

// Pool checks a RayClusterPool.
func Pool(pool *poolv1.RayClusterPool, cfg *config.Config) Result {
	if pool.DecodeError != "" {
		return unreadable(pool.DecodeError)
	}

	c := &checker{config: cfg}
	c.name(pool.Name, maxPoolName)
	c.poolSizes(&pool.Spec)
	c.queueOfPool(pool)
	c.labels(specPath.Child("clusterMetadata", "labels"), pool.Spec.ClusterMetadata.Labels)
	c.annotations(specPath.Child("clusterMetadata", "annotations"), pool.Spec.ClusterMetadata.Annotations)

	path := specPath.Child("rayClusterSpec")
	cluster := desired.PoolCluster(pool, "embedded")
	c.embedded(path, poolv1.KindRayClusterPool, &pool.Spec.RayClusterSpec, &cluster.ObjectMeta)
	c.poolTemplate(path, cluster)
	return c.Result
}

func (c *checker) poolSizes(spec *poolv1.RayClusterPoolSpec) {
	if spec.MaxClusters != nil && *spec.MaxClusters < spec.Size {
		c.Warnings.add(specPath.Child("size"), "is above maxClusters, so the pool keeps only %d: raise that", *spec.MaxClusters)
	}
}

func (c *checker) queueOfPool(pool *poolv1.RayClusterPool) {
	if pool.Labels[rayspec.KueueQueueLabel] != "" && pool.Spec.ClusterMetadata.Labels[rayspec.KueueQueueLabel] == "" {
		c.Warnings.add(field.NewPath("metadata", "labels").Key(rayspec.KueueQueueLabel),
			"has no effect, because Kueue does not know pools: move it to spec.clusterMetadata.labels")
	}
}

// poolTemplate refuses what would keep a pool's clusters from starting, or have two of them share something.
func (c *checker) poolTemplate(path *field.Path, cluster *rayv1.RayCluster) {
	spec := &cluster.Spec
	if ptr.Deref(spec.Suspend, false) {
		c.Faults.add(path.Child("suspend"), "would keep every cluster from starting: remove it, and set spec.size to 0")
	}
	if rayv1.ManagedElsewhere(spec.ManagedBy) {
		c.Faults.add(path.Child("managedBy"), "must be this operator for a pool's clusters: remove it")
	}
	if hasFixedHead(spec) {
		c.Faults.add(path.Child("headGroupSpec"),
			"gives the head or its Service a fixed name, address or node port, which only one cluster can have: remove it")
	}
	if rayspec.StorageOutlivesCluster(cluster) {
		c.Faults.add(path.Child("gcsFaultToleranceOptions"),
			"names a storage namespace or a claim, which all of the pool's clusters would share: remove the name")
	}
}

// queueOfPooledJob refuses a job that Kueue would suspend, and never resume.
func (c jobChecker) queueOfPooledJob(meta *metav1.ObjectMeta) {
	if rayspec.UsesPool(c.job) && meta.Labels[rayspec.KueueQueueLabel] != "" {
		c.fault("clusterSelector", "names a pool, and Kueue never admits such a job: move the job's label "+
			rayspec.KueueQueueLabel+" to the pool's spec.clusterMetadata.labels. "+
			"Kueue adds that label itself where a LocalQueue is named default, and pools cannot be used there")
	}
}

// pooledJob checks a job that takes its clusters from a pool.
func (c jobChecker) pooledJob() {
	if len(validation.IsDNS1035Label(rayspec.PoolOf(c.job))) > 0 {
		c.fault("clusterSelector", "has no valid name under "+rayv1.LabelPool+": write the name of a RayClusterPool")
	}
	if c.job.RayClusterSpec != nil {
		c.fault("rayClusterSpec", "cannot be used with a pool, whose template the cluster has: remove it, or clusterSelector")
	}
	if rayspec.SubmissionMode(c.job) == rayv1.SidecarMode {
		c.fault("submissionMode", "SidecarMode changes the head's pod, which a pool has started already: use another mode")
	}
}
