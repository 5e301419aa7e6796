package plugin

import (
	"context"
	"maps"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// A job's own cluster gets --env-file, --secret and --volume in its pods. An existing cluster, or a pool's, must have
// the last two already, and the first goes with the payload. --env is in the runtime environment of each.

// ownCluster is nil for a job on an existing cluster, or on a pool's.
func (s *submission) ownCluster() *rayv1.RayClusterSpec {
	if !rayspec.MakesCluster(&s.job.Spec) {
		return nil
	}
	return s.job.Spec.RayClusterSpec
}

// addEnvironment puts the flags' part in the job and in its payload.
func (s *submission) addEnvironment() error {
	maps.DeleteFunc(s.payload.variables, func(name, _ string) bool { return s.env.Sets(name) })

	if cluster := s.ownCluster(); cluster == nil {
		maps.Copy(s.payload.variables, s.env.HiddenForRay())
	} else {
		s.env.AddReferences(cluster)
		if s.dryRun {
			s.sayEnvNotStored(&s.env)
		}
	}
	return s.env.AddToRuntimeEnv(s.payload.env)
}

// environmentNeeds is empty on an existing cluster, where the variables can go by the tunnel.
func (s *submission) environmentNeeds() []need {
	if s.ownCluster() == nil {
		return nil
	}
	return s.env.needs()
}

// checkJobEnvironment fails if the job's pods would not have a Secret or a volume that the flags name.
func (s *submission) checkJobEnvironment(ctx context.Context) error {
	if s.ownCluster() != nil {
		return s.env.CheckObjects(ctx, s.client, s.job.Namespace)
	}
	if !s.env.changesPods() {
		return nil
	}

	cluster := &rayv1.RayCluster{}
	key := client.ObjectKey{Namespace: s.job.Namespace, Name: s.job.Spec.ClusterSelector[rayv1.LabelCluster]}
	if err := s.client.Get(ctx, key, cluster); err != nil {
		return err
	}
	return s.env.CheckExisting(cluster)
}

// storeJobEnvironment stores the Secret that the pods of the job's own cluster name.
func (s *submission) storeJobEnvironment(ctx context.Context) error {
	if s.ownCluster() == nil {
		return nil
	}
	return s.storeEnvironment(ctx, s.job.Namespace, &s.env, s.ownCluster())
}
