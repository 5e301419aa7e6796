package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	poolFlag    = "pool"
	maxPoolName = 47
)

// metadataFlags are among the flags of the shape, but go on the job itself, so they work with --pool.
var metadataFlags = []string{"labels", "annotations"}

// checkPoolName lets the empty name pass, which stands for no pool.
func checkPoolName(name string) error {
	isValid := len(name) <= maxPoolName && len(validation.IsDNS1035Label(name)) == 0
	if name == "" || isValid {
		return nil
	}
	const format = "%q is not a valid name of a pool: write it as `kubectl ray get pools` lists it, in a-z, 0-9 and '-'"
	return fmt.Errorf(format, name)
}

// checkPoolFlag refuses the flags that would give the job another cluster than the pool's.
func (s *submission) checkPoolFlag() error {
	switch {
	case s.pool == "":
		return nil
	case s.cluster != "":
		return errors.New("--pool gives the job a cluster of its own, and --ray-cluster names one to share: leave out one of the two")
	case s.file != "":
		return fmt.Errorf("--pool cannot be used with --filename: put `clusterSelector: {%s: NAME}` in the file, "+
			"in place of its rayClusterSpec", rayv1.LabelPool)
	}

	var refusals []error
	s.shapeFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains(metadataFlags, flag.Name) {
			const format = "--%s describes a new cluster, so it cannot be used with --pool: give it to `kubectl ray create pool`"
			refusals = append(refusals, fmt.Errorf(format, flag.Name))
		}
	})
	if err := checkPoolName(s.pool); err != nil {
		refusals = append(refusals, fmt.Errorf("--pool %w", err))
	}
	return errors.Join(refusals...)
}

// checkPooledJob refuses the flags that do not suit a job on a pool, whether --pool or a file names that.
func (s *submission) checkPooledJob(spec *rayv1.RayJobSpec) error {
	switch {
	case !rayspec.UsesPool(spec):
		return nil
	case s.team.queue != "":
		return errors.New("--queue cannot be used with a pool, since Kueue never admits such a job: " +
			"give it to `kubectl ray create pool`, which queues the clusters")
	case s.keepCluster:
		return errors.New("--" + keepFlag + " would fill a place in the pool for ever: keep the cluster for a while with --" + ttlFlag)
	}
	return nil
}

// checkPool fails if the job's pool does not exist, or if its pods lack a Secret or a volume that the flags name.
func (s *submission) checkPool(ctx context.Context) error {
	pool, err := s.findPool(ctx, s.job)
	if err != nil || !s.env.changesPods() {
		return err
	}
	if pool == nil {
		s.say("Warning: --secret and --volume add nothing to a pool's pods, and you may not read the pool to see that it has them")
		return nil
	}

	if lacking := s.env.Lacking(&pool.Spec.RayClusterSpec); lacking != "" {
		const format = "the pods of pool %s do not all have %s, and a job cannot add to pods that are running: " +
			"give that to `kubectl ray create pool`, or leave out --pool. --env and --env-file work on any pool"
		return fmt.Errorf(format, pool.Name, lacking)
	}
	return nil
}

// checkNotOfPool keeps --ray-cluster off a cluster that the operator lets no job share.
func checkNotOfPool(cluster *rayv1.RayCluster) error {
	if desired.FromPool(cluster) {
		const format = "%s serves only the job that takes it from its pool: give --pool %s in place of --ray-cluster"
		return fmt.Errorf(format, targetOf(cluster), cluster.Labels[rayv1.LabelPool])
	}
	return nil
}
