package desired

import (
	_ "embed"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

//go:embed cleanup.py
var cleanupSource string

// CleanupJob builds the Job that removes the cluster's keys from Redis.
func (b Builder) CleanupJob() *batchv1.Job {
	pod := b.cleanupPod()
	return &batchv1.Job{
		ObjectMeta: b.owned(b.CleanupJobName(), overlay(pod.Labels)),
		Spec: batchv1.JobSpec{
			BackoffLimit:          new(int32(0)),
			ActiveDeadlineSeconds: new(int64(300)),
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations},
				Spec:       pod.Spec,
			},
		},
	}
}

// cleanupPod starts from the head's pod, which is known to reach Redis.
func (b Builder) cleanupPod() *corev1.Pod {
	b.Posture = rayspec.Posture{} // the clean-up needs none of the cluster's certificates or tokens
	head := rayspec.Head(&b.Cluster.Spec)
	pod := b.soloPod(head, Slot{})
	pod.Labels[rayv1.LabelNodeType] = "redis-cleanup"
	pod.Spec.Containers = pod.Spec.Containers[:1]
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Spec.SchedulingGates = nil
	pod.Spec.ServiceAccountName = head.Template.Spec.ServiceAccountName // the autoscaler's may have gone already

	ray := &pod.Spec.Containers[0]
	ray.Args = []string{b.runOpen(ray) + "exec " + runScript, "bash", withoutComments(cleanupSource)}
	ray.Command = b.shell()
	ray.Resources = ptr.Deref(b.storageOptions().CleanupResources, cleanupResources())
	defaultEnv(ray,
		env("RAY_redis_db_connect_retries", "120"),
		env("RAY_redis_db_connect_wait_milliseconds", "500"),
	)

	// Ray itself does not run in this pod.
	ray.LivenessProbe = nil
	ray.ReadinessProbe = nil
	ray.StartupProbe = nil
	ray.Lifecycle = nil
	ray.Ports = nil
	return pod
}
