package plugin

import (
	"context"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// needs leaves out deleting a job that was not sent, and reading the saved log, since the command works without both.
func (s *submission) needs(ctx context.Context) []need {
	cluster := target{kind: rayv1.KindRayCluster, name: s.job.Spec.ClusterSelector[rayv1.LabelCluster]}
	needs := []need{onKind("create", rayv1.KindRayJob), targetOf(s.job).need("get"), cluster.need("get")}
	if s.directURL() == "" {
		needs = append(needs, toListPods, toForward)
	}
	return append(needs, s.tokenNeeds(ctx, cluster.name)...)
}

// tokenNeeds is empty if the job's cluster has no token, or if that cannot be told.
func (s *submission) tokenNeeds(ctx context.Context, existing string) []need {
	if rayspec.SharesCluster(&s.job.Spec) {
		cluster, err := s.clusterBesideJob(ctx, existing)
		if err != nil {
			return nil
		}
		if secret := s.tokenSecretOf(ctx, cluster); secret != "" {
			return []need{toReadSecret(secret)}
		}
		return nil
	}

	spec := s.job.Spec.RayClusterSpec
	if !rayspec.TokenAuth(spec) || ptr.Deref(spec.AuthOptions.EnableK8sTokenAuth, false) {
		return nil
	}
	return []need{toReadSecret(ptr.Deref(spec.AuthOptions.SecretName, ""))}
}
