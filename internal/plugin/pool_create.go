package plugin

import (
	"context"
	"maps"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const defaultPoolSize = 1

// poolCreation is one `create pool`.
type poolCreation struct {
	clusterCreation
	size poolSize
}

func (a *app) createPoolCommand() *cobra.Command {
	c := &poolCreation{
		clusterCreation: clusterCreation{app: a, noun: "pool", shapeFlags: pflag.NewFlagSet("", pflag.ContinueOnError)},
	}
	command := &cobra.Command{
		Use:   "pool NAME",
		Short: "Create a pool of ready clusters, each of which serves one job",
		Example: "  kubectl ray create pool small --size 2 --max-clusters 10 --shrink-after 1h --wait\n" +
			"  kubectl ray job submit --pool small --working-dir . -- python train.py",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return c.run(command.Context(), args) },
	}

	flags := command.Flags()
	c.bind(flags)
	c.size.bind(flags, defaultPoolSize)
	flags.Lookup("file").Usage = "A YAML file that describes each cluster, with the keys of that for a single one."
	flags.Lookup(shrinkFlag).Usage += " The default is the team's idle timeout."
	return command
}

func (c *poolCreation) run(ctx context.Context, args []string) error {
	if err := c.size.check(); err != nil {
		return err
	}
	cluster, defaults, err := c.draft(ctx, optionalArg(args))
	if err != nil {
		return err
	}
	c.team.labelWithQueue(&cluster.ObjectMeta)
	pool := poolLike(cluster)
	if err := c.size.setIn(&pool.Spec); err != nil {
		return err
	}
	c.fillIn(pool, defaults)

	return c.send(ctx, pool, &pool.Spec.RayClusterSpec, func() progress {
		status := &pool.Status
		return progress{
			done: status.ObservedGeneration > 0 && status.Ready >= pool.Spec.Size,
			why:  conditionOf(status.Conditions, rayv1.ConditionReady),
		}
	})
}

// poolLike has a cluster's name, and gives its labels and annotations both to the pool and to each of its clusters.
func poolLike(cluster *rayv1.RayCluster) *poolv1.RayClusterPool {
	owner.Remove(cluster) // the clusters get the pool's
	pool := &poolv1.RayClusterPool{
		ObjectMeta: cluster.ObjectMeta,
		Spec: poolv1.RayClusterPoolSpec{
			Size:            defaultPoolSize,
			ClusterMetadata: poolv1.ClusterMetadata{Labels: maps.Clone(cluster.Labels), Annotations: maps.Clone(cluster.Annotations)},
			RayClusterSpec:  cluster.Spec,
		},
	}
	delete(pool.Labels, rayspec.KueueQueueLabel) // the clusters wait in the queue
	return pool
}

// fillIn adds what lies outside the shape, from the flags and the team's defaults.
func (c *poolCreation) fillIn(pool *poolv1.RayClusterPool, defaults *team) {
	if c.size.flags.Changed(shrinkFlag) {
		defaults.IdleTimeoutSeconds = 0
	}
	c.env.override(defaults)
	defaults.fillIn(pool)
	fillInMaxReplicas(&pool.Spec.RayClusterSpec)
	c.env.AddToCluster(&pool.Spec.RayClusterSpec)

	c.sayWhatWasUsed(defaults.used)
	c.warnIfNotQueued(defaults.Queue, pool, pool.Spec.ClusterMetadata.Labels)
}
