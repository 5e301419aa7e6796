package plugin

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (a *app) createGroupCommand() *cobra.Command {
	var shape clusterShape
	var workers groupShape
	var clusterName string

	command := &cobra.Command{
		Use:   "workergroup GROUP",
		Short: "Add a worker group to a cluster",
		Args:  cobra.ExactArgs(1),
	}
	command.RunE = a.connected(func(ctx context.Context, args []string) error {
		workers.Name = args[0]
		shape.Workers = []groupShape{workers}
		a.warnOfDifferences(&shape)
		edit := func(cluster *rayv1.RayCluster) error { return addGroup(cluster, shape, workers) }
		if err := a.editCluster(ctx, clusterName, edit); err != nil {
			return err
		}
		a.print("worker group %s added to %s", workers.Name, clusterName)
		return nil
	})

	flags := command.Flags()
	shape.bindImage(flags, "the head's image")
	shape.bindLimits(flags)
	workers.bind(flags, rayv1.NodeTypeWorker)
	workers.MinReplicas = flags.Int32("worker-min-replicas", 1, "The minimum number of replicas.")
	workers.MaxReplicas = flags.Int32("worker-max-replicas", 10, "The maximum number of replicas.")
	a.clusterFlag(command, &clusterName, "The cluster to add the group to.")
	_ = command.MarkFlagRequired("ray-cluster")
	return command
}

func addGroup(cluster *rayv1.RayCluster, shape clusterShape, workers groupShape) error {
	// A worker cannot join with another version of Ray than its head's.
	head := rayspec.Head(&cluster.Spec)
	if shape.RayVersion == "" && shape.Image == "" {
		shape.Image = head.RayContainer().Image
	}

	group, err := shape.workerGroup(workers)
	if err != nil {
		return err
	}
	group.Template.Spec.ImagePullSecrets = head.Template.Spec.ImagePullSecrets
	cluster.Spec.WorkerGroupSpecs = append(cluster.Spec.WorkerGroupSpecs, group)
	return nil
}

// editCluster patches only what edit has changed, and starts again if someone else got in between.
func (a *app) editCluster(ctx context.Context, name string, edit func(*rayv1.RayCluster) error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		cluster, err := a.clusterOf(ctx, name)
		if err != nil {
			return err
		}
		if cluster.DecodeError != "" {
			return a.validate(cluster) // the validator says why the spec cannot be read
		}

		before := cluster.DeepCopy()
		if err := edit(cluster); err != nil {
			return err
		}
		if faults := newFaults(before, cluster); len(faults) > 0 {
			return errors.New(faults.String())
		}
		return a.client.Patch(ctx, cluster, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}
