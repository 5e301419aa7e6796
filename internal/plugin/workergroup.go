package plugin

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/teamdefaults"
	"github.com/heliostat/heliostat/internal/userenv"
)

const defaultGroupMaximum = 10

// groupCreation is one `create workergroup`.
type groupCreation struct {
	*app
	shape   clusterShape
	team    teamOptions
	env     environment
	cluster string
}

func (a *app) createGroupCommand() *cobra.Command {
	g := &groupCreation{app: a, shape: clusterShape{Workers: make([]groupShape, 1)}}
	command := &cobra.Command{
		Use:   "workergroup GROUP",
		Short: "Add a worker group to a cluster",
		Args:  cobra.ExactArgs(1),
		RunE:  a.connected(g.run),
	}

	flags := command.Flags()
	g.team.bind(flags)
	g.env.bind(flags)
	g.shape.bindImage(flags, "the head's")
	g.shape.bindServiceAccount(flags)
	g.shape.bindLimits(flags)

	workers := &g.shape.Workers[0]
	workers.bind(flags, rayv1.NodeTypeWorker)
	workers.MinReplicas = flags.Int32(minReplicasFlag, 1, "The minimum number of replicas.")
	workers.MaxReplicas = flags.Int32(maxReplicasFlag, defaultGroupMaximum,
		"The maximum number of replicas. With the autoscaler in a team, the default is --worker-replicas.")
	a.clusterFlag(command, &g.cluster, "The cluster to add the group to.")
	_ = command.MarkFlagRequired("ray-cluster")
	return command
}

func (g *groupCreation) run(ctx context.Context, args []string) error {
	g.shape.Workers[0].Name = args[0]
	g.shape.forgetUnsetFlags(g.team.flags)
	if err := g.readEnvironment(&g.env); err != nil {
		return err
	}
	if err := g.requireToEdit(ctx, g.cluster, g.env.needs()...); err != nil {
		return err
	}

	defaults, err := g.readTeam(ctx, g.namespace(), g.team)
	if err != nil {
		return err
	}
	defaults.Head = teamdefaults.Size{}
	// A worker cannot join with another version of Ray than its head's, so the head's image comes before the team's.
	if g.shape.RayVersion == "" {
		defaults.Image = ""
		defaults.RayVersion = ""
	}
	defaults.fillInShape(&g.shape)
	g.env.override(defaults)
	g.warnOfDifferences(&g.shape)

	var used teamdefaults.Used
	isStored := false
	err = g.editCluster(ctx, g.cluster, func(cluster *rayv1.RayCluster) error {
		used, err = g.addGroup(&cluster.Spec, defaults)
		if err != nil || isStored {
			return err
		}
		isStored = true // the edit is made again after a conflict
		return g.storeEnvironment(ctx, cluster.Namespace, &g.env, &cluster.Spec)
	})
	g.sayWhatWasUsed(append(defaults.used, used...))
	if err != nil {
		return err
	}
	g.print("worker group %s added to %s", args[0], g.cluster)
	return nil
}

// addGroup returns the defaults that it used besides those in the shape.
func (g *groupCreation) addGroup(spec *rayv1.RayClusterSpec, defaults *team) (teamdefaults.Used, error) {
	shape := g.shape
	head := rayspec.Head(spec)
	if shape.RayVersion == "" && shape.Image == "" {
		shape.Image = head.RayContainer().Image
	}

	group, err := shape.workerGroup(shape.Workers[0])
	if err != nil {
		return nil, err
	}
	group.Template.Spec.ImagePullSecrets = head.Template.Spec.ImagePullSecrets
	userenv.Inherit(&group.Template.Spec, spec)
	if g.team.noVolumes || g.team.noDefaults {
		userenv.KeepOwnVolumes(&group.Template.Spec)
	}
	index := len(spec.WorkerGroupSpecs)
	spec.WorkerGroupSpecs = append(spec.WorkerGroupSpecs, group)

	var used teamdefaults.Used
	if defaults.exists {
		used = defaults.ApplyToGroup(spec, index)
	}
	added := &spec.WorkerGroupSpecs[index]
	added.MaxReplicas = cmp.Or(added.MaxReplicas, new(int32(defaultGroupMaximum)))
	g.env.AddToPod(&added.Template.Spec)
	return used, nil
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
