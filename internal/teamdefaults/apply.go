package teamdefaults

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// elasticAnnotation marks the only workloads on which Kueue accepts the autoscaler.
const elasticAnnotation = "kueue.x-k8s.io/elastic-job"

// Used lists the defaults that were filled in, each as in "queue=ml".
type Used []string

// Add notes a default once, however many groups took it.
func (u *Used) Add(key string, value any) {
	entry := fmt.Sprintf("%s=%v", key, value)
	if !slices.Contains(*u, entry) {
		*u = append(*u, entry)
	}
}

// filler is one application of defaults.
type filler struct {
	*Defaults
	used Used
}

// Apply fills in what a new RayCluster, RayJob or RayClusterPool leaves unset. Nil defaults, and other kinds, change nothing.
func (d *Defaults) Apply(object runtime.Object) Used {
	if d == nil {
		return nil
	}

	f := &filler{Defaults: d}
	switch object := object.(type) {
	case *rayv1.RayCluster:
		f.cluster(object)
	case *rayv1.RayJob:
		f.job(object)
	case *poolv1.RayClusterPool:
		f.pool(&object.Spec)
	}
	return f.used
}

// ApplyToGroup fills in one worker group that is being added to a cluster.
func (d *Defaults) ApplyToGroup(spec *rayv1.RayClusterSpec, index int) Used {
	if d == nil {
		return nil
	}

	f := &filler{Defaults: d}
	f.group(spec, rayspec.Workers(spec)[index])
	return f.used
}

func (f *filler) cluster(cluster *rayv1.RayCluster) {
	f.clusterSpec(&cluster.Spec)
	if f.canQueue(&cluster.ObjectMeta, &cluster.Spec) {
		f.queue(&cluster.ObjectMeta)
	}

	if f.IdleTimeoutSeconds > 0 && cluster.Spec.IdlePolicy == nil {
		cluster.Spec.IdlePolicy = IdlePolicy(cluster, time.Duration(f.IdleTimeoutSeconds)*time.Second)
		f.used.Add("idleTimeoutSeconds", f.IdleTimeoutSeconds)
	}
}

// pool queues the clusters, since Kueue takes no job that has a clusterSelector. They are meant to be idle, so the
// idle timeout is for the pool as a whole.
func (f *filler) pool(spec *poolv1.RayClusterPoolSpec) {
	f.clusterSpec(&spec.RayClusterSpec)
	ofClusters := &metav1.ObjectMeta{Labels: spec.ClusterMetadata.Labels, Annotations: spec.ClusterMetadata.Annotations}
	if f.canQueue(ofClusters, &spec.RayClusterSpec) {
		f.queue(ofClusters)
		spec.ClusterMetadata.Labels = ofClusters.Labels
	}

	if f.IdleTimeoutSeconds > 0 && spec.ShrinkAfterSeconds == nil {
		spec.ShrinkAfterSeconds = new(f.IdleTimeoutSeconds)
		f.used.Add("idleTimeoutSeconds", f.IdleTimeoutSeconds)
	}
}

// IdlePolicy suspends a cluster, or deletes it if it is in a queue, because Kueue would resume it.
func IdlePolicy(cluster *rayv1.RayCluster, after time.Duration) *rayv1.IdlePolicy {
	policy := &rayv1.IdlePolicy{After: metav1.Duration{Duration: after}, Action: rayv1.IdleSuspend}
	if cluster.Labels[rayspec.KueueQueueLabel] != "" {
		policy.Action = rayv1.IdleDelete
	}
	return policy
}

func (f *filler) job(job *rayv1.RayJob) {
	spec := &job.Spec
	if f.ActiveDeadlineSeconds > 0 && spec.ActiveDeadlineSeconds == nil {
		spec.ActiveDeadlineSeconds = new(f.ActiveDeadlineSeconds)
		f.used.Add("activeDeadlineSeconds", f.ActiveDeadlineSeconds)
	}
	if !rayspec.MakesCluster(spec) || spec.RayClusterSpec == nil {
		return
	}
	f.clusterSpec(spec.RayClusterSpec)

	saysHowItEnds := spec.ShutdownAfterJobFinishes || spec.TTLSecondsAfterFinished != 0 || spec.DeletionStrategy != nil
	canQueue := f.canQueue(&job.ObjectMeta, spec.RayClusterSpec)
	// Kueue takes only a job whose cluster is shut down, so a queue implies a TTL.
	wantsShutdown := f.TTLSecondsAfterFinished != nil || canQueue
	if wantsShutdown && !saysHowItEnds {
		spec.ShutdownAfterJobFinishes = true
		spec.TTLSecondsAfterFinished = ptr.Deref(f.TTLSecondsAfterFinished, 0)
		f.used.Add("ttlSecondsAfterFinished", spec.TTLSecondsAfterFinished)
	}
	if canQueue && spec.ShutdownAfterJobFinishes {
		f.queue(&job.ObjectMeta)
	}
}

func (f *filler) canQueue(meta *metav1.ObjectMeta, spec *rayv1.RayClusterSpec) bool {
	_, hasQueue := meta.Labels[rayspec.KueueQueueLabel]
	kueueRefuses := rayspec.Autoscaling(spec) && meta.Annotations[elasticAnnotation] != "true"
	return f.Queue != "" && !hasQueue && !kueueRefuses
}

func (f *filler) queue(meta *metav1.ObjectMeta) {
	metav1.SetMetaDataLabel(meta, rayspec.KueueQueueLabel, f.Queue)
	f.used.Add("queue", f.Queue)
}

func (f *filler) clusterSpec(spec *rayv1.RayClusterSpec) {
	for _, group := range rayspec.Groups(spec) {
		f.group(spec, group)
	}

	// The version describes the team's image, and would be false of another.
	runsTeamImage := f.Image != "" && rayspec.Head(spec).RayContainer().Image == f.Image
	if f.RayVersion != "" && spec.RayVersion == "" && runsTeamImage {
		spec.RayVersion = f.RayVersion
		f.used.Add("rayVersion", f.RayVersion)
	}

	f.tls(spec)
	if f.Auth && spec.AuthOptions == nil {
		spec.AuthOptions = &rayv1.AuthOptions{Mode: rayv1.AuthModeToken}
		f.used.Add("auth", true)
	}
}

func (f *filler) tls(spec *rayv1.RayClusterSpec) {
	_, handMade := rayspec.Head(spec).Env("RAY_USE_TLS")
	if !f.TLS || handMade || rayspec.TLSOptions(spec).Enabled != nil {
		return
	}

	if spec.TLSOptions == nil {
		spec.TLSOptions = &rayv1.TLSOptions{}
	}
	spec.TLSOptions.Enabled = new(true)
	f.used.Add("tls", true)
}
