package doctor

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// How a change takes effect depends on the kind of object, so cures have placeholders for those steps.
const (
	// thenApply follows a change to a cluster's spec.
	thenApply = "{apply}"
	// thenRunAgain follows a change to the user's code, or to its runtime environment.
	thenRunAgain = "{again}"
	// seeLogs says where the whole logs are.
	seeLogs = "{logs}"
	// theJob and theCluster are the names of the job that is examined, and of its cluster.
	theJob     = "{job}"
	theCluster = "{cluster}"
	// thePool is the name of the pool that is examined, or that the clusters come from.
	thePool = "{pool}"
)

// wording fills in the placeholders of cures. The job is nil unless one is being examined.
func wording(object client.Object, job *rayv1.RayJob) *strings.Replacer {
	kind := apply.KindOf(object)
	logs := "`kubectl ray log " + strings.ToLower(kind) + "/" + object.GetName() + "` downloads the logs."
	jobName := "NAME"
	clusterName := "NAME"
	if job != nil {
		logs = "`kubectl ray job logs " + job.Name + "` has the job's log."
		jobName = job.Name
		clusterName = cmp.Or(job.Status.RayClusterName, clusterName)
	}
	words := []string{
		thenRunAgain, howToRunAgain(kind, object.GetName()),
		seeLogs, logs,
		theJob, jobName,
		theCluster, clusterName,
	}

	pool := poolBehind(object, job)
	if pool == "" {
		return strings.NewReplacer(append(words, thenApply, howToApply(holderOfPodSpecs(object)), thePool, "NAME")...)
	}
	return strings.NewReplacer(append(words,
		thenApply, howToApplyToPool(pool, job),
		thePool, pool,
		"the cluster's spec.networkPolicy", "the pool's spec.rayClusterSpec.networkPolicy",
		" spec.networkPolicy", " the pool's spec.rayClusterSpec.networkPolicy",
		" spec.tlsOptions", " the pool's spec.rayClusterSpec.tlsOptions",
	)...)
}

// poolBehind names the pool whose template the examined pods are made from, or is empty.
func poolBehind(object client.Object, job *rayv1.RayJob) string {
	if job != nil {
		return rayspec.PoolOf(&job.Spec)
	}
	switch object := object.(type) {
	case *poolv1.RayClusterPool:
		return object.Name
	case *rayv1.RayCluster:
		return object.Labels[rayv1.LabelPool]
	}
	return ""
}

func howToApplyToPool(pool string, job *rayv1.RayJob) string {
	edit := "Make the change in the pool's spec.rayClusterSpec, with `kubectl edit rayclusterpool/" + pool + "`."
	if job == nil || waitsForPool(job) {
		return edit + " That replaces the clusters that no job has."
	}
	return edit + " A job keeps the cluster that it has taken, so then submit it again."
}

// holderOfPodSpecs is the object to change for its pods to change.
func holderOfPodSpecs(object client.Object) (kind, name string) {
	var job *rayv1.RayJobSpec
	switch object := object.(type) {
	case *rayv1.RayCluster:
		if owner := metav1.GetControllerOf(object); owner != nil && owner.APIVersion == rayv1.GroupVersion.String() {
			return owner.Kind, owner.Name
		}
	case *rayv1.RayJob:
		job = &object.Spec
	case *rayv1.RayCronJob:
		job = &object.Spec.JobTemplate
	}
	if job != nil && rayspec.SharesCluster(job) {
		return rayv1.KindRayCluster, job.ClusterSelector[rayv1.LabelCluster]
	}
	return apply.KindOf(object), object.GetName()
}

func howToApply(kind, name string) string {
	switch kind {
	case rayv1.KindRayJob:
		return "A job keeps the cluster that it began with, so submit it again with the change."
	case rayv1.KindRayService:
		return "Make the change with `kubectl ray serve deploy`, or with `kubectl edit rayservice/" + name + "`."
	case rayv1.KindRayCronJob:
		return "Make the change with `kubectl edit raycronjob/" + name + "`, and the next run has it."
	}
	return "Make the change with `kubectl edit raycluster/" + name + "`, and then delete the pods that have the old spec."
}

func howToRunAgain(kind, name string) string {
	switch kind {
	case rayv1.KindRayJob:
		return "Then submit the job again."
	case rayv1.KindRayService:
		return "Then deploy it again, or return to the version before with `kubectl ray serve rollback " + name + "`."
	case rayv1.KindRayCronJob:
		return "Then update the cron job, and try it with `kubectl ray cronjob run " + name + "`."
	}
	return "Then run it again."
}
