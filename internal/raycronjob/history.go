package raycronjob

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// history is a RayCronJob's jobs. Each list has the oldest first.
type history struct {
	active    []*rayv1.RayJob
	succeeded []*rayv1.RayJob
	failed    []*rayv1.RayJob
}

func sortByOutcome(jobs []*rayv1.RayJob) history {
	var sorted history
	for _, job := range slices.SortedFunc(slices.Values(jobs), olderFirst) {
		switch job.Status.JobDeploymentStatus {
		case rayv1.JobComplete:
			sorted.succeeded = append(sorted.succeeded, job)
		case rayv1.JobFailed, rayv1.JobValidationFailed:
			sorted.failed = append(sorted.failed, job)
		default:
			sorted.active = append(sorted.active, job)
		}
	}
	return sorted
}

func olderFirst(a, b *rayv1.RayJob) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// beyondLimit gives the oldest jobs, for which a history limit has no room. Without a limit all are kept.
func beyondLimit(oldestFirst []*rayv1.RayJob, limit *int32) []*rayv1.RayJob {
	if limit == nil {
		return nil
	}
	excess := max(len(oldestFirst)-int(*limit), 0)
	return oldestFirst[:excess]
}

func referencesTo(jobs []*rayv1.RayJob) []corev1.ObjectReference {
	var references []corev1.ObjectReference
	for _, job := range jobs {
		references = append(references, corev1.ObjectReference{
			APIVersion: rayv1.GroupVersion.String(),
			Kind:       rayv1.KindRayJob,
			Namespace:  job.Namespace,
			Name:       job.Name,
		})
	}
	return references
}
