package plugin

import (
	"context"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// jobNeeds leaves out all that the command can do without: storing, the log, and deleting a job that was not sent.
func jobNeeds(job *rayv1.RayJob) []need {
	needs := []need{onKind("create", rayv1.KindRayJob), targetOf(job).need("get")}
	if name := job.Spec.ClusterSelector[rayv1.LabelCluster]; name != "" {
		needs = append(needs, target{kind: rayv1.KindRayCluster, name: name}.need("get"))
	}
	return needs
}

// tunnelNeeds is for a job that is sent from this machine.
func (s *submission) tunnelNeeds(ctx context.Context, job *rayv1.RayJob) []need {
	needs := append(jobNeeds(job), s.link.needs(job.Spec.ClusterSelector[rayv1.LabelCluster])...)
	return append(needs, s.tokenNeeds(ctx, job)...)
}

// tokenNeeds is empty if the job's cluster has no token, or if that cannot be told.
func (s *submission) tokenNeeds(ctx context.Context, job *rayv1.RayJob) []need {
	if rayspec.SharesCluster(&job.Spec) {
		cluster := &rayv1.RayCluster{}
		key := client.ObjectKey{Namespace: job.Namespace, Name: job.Spec.ClusterSelector[rayv1.LabelCluster]}
		if err := s.client.Get(ctx, key, cluster); err != nil {
			return nil
		}
		if secret := s.tokenSecretOf(ctx, cluster); secret != "" {
			return []need{toReadSecret(secret)}
		}
		return nil
	}

	spec := job.Spec.RayClusterSpec
	if rayspec.UsesPool(&job.Spec) {
		pool, _ := s.findPool(ctx, job)
		if pool == nil {
			return nil
		}
		spec = &pool.Spec.RayClusterSpec
	}
	if !rayspec.TokenAuth(spec) || ptr.Deref(spec.AuthOptions.EnableK8sTokenAuth, false) {
		return nil
	}
	return []need{toReadSecret(ptr.Deref(spec.AuthOptions.SecretName, ""))}
}
