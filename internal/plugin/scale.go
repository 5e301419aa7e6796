package plugin

import (
	"context"
	"fmt"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// scaling is one `scale cluster`.
type scaling struct {
	*app
	flags *pflag.FlagSet

	group       string
	replicas    int32
	minReplicas int32
	maxReplicas int32
}

func (a *app) scaleCommand() *cobra.Command {
	s := &scaling{app: a}
	command := &cobra.Command{
		Use:               "cluster NAME",
		Short:             "Scale one of a cluster's worker groups",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeNames(rayv1.KindRayCluster),
		RunE:              a.connected(s.run),
	}

	s.flags = command.Flags()
	s.flags.StringVarP(&s.group, "worker-group", "w", "", "The group. It can be left out if there is only one.")
	s.flags.Int32VarP(&s.replicas, "replicas", "r", 0, "The number of replicas.")
	s.flags.Int32Var(&s.minReplicas, "min-replicas", 0, "The minimum number of replicas.")
	s.flags.Int32Var(&s.maxReplicas, "max-replicas", 0, "The maximum number of replicas.")
	command.MarkFlagsOneRequired("replicas", "min-replicas", "max-replicas")
	return command
}

func (s *scaling) run(ctx context.Context, args []string) error {
	if err := s.requireToEdit(ctx, args[0]); err != nil {
		return err
	}

	var outcome string
	err := s.editCluster(ctx, args[0], func(cluster *rayv1.RayCluster) error {
		group, err := chooseGroup(cluster, s.group)
		if err != nil {
			return err
		}
		if err := s.resize(cluster, group); err != nil {
			return err
		}
		outcome = describeSize(cluster, group)
		return nil
	})
	if err != nil {
		return err
	}
	s.print("%s", outcome)
	return nil
}

func (s *scaling) resize(cluster *rayv1.RayCluster, group rayspec.Group) error {
	if s.flags.Changed("min-replicas") {
		group.Worker.MinReplicas = new(s.minReplicas)
	}
	if s.flags.Changed("max-replicas") {
		group.Worker.MaxReplicas = new(s.maxReplicas)
	}
	if !s.flags.Changed("replicas") {
		return nil
	}
	group.Worker.Replicas = new(s.replicas)

	least, most := group.Bounds()
	if int(s.replicas) < least || int(s.replicas) > most {
		const format = "--replicas %d is outside the group's bounds, %d to %d: give --min-replicas or --max-replicas too"
		return fmt.Errorf(format, s.replicas, least, most)
	}
	if rayspec.Autoscaling(&cluster.Spec) {
		s.say("Warning: the autoscaler owns this cluster's replicas. Use --min-replicas and --max-replicas to limit it.")
	}
	return nil
}

// chooseGroup needs no name if the cluster has only one worker group.
func chooseGroup(cluster *rayv1.RayCluster, name string) (rayspec.Group, error) {
	groups := rayspec.Workers(&cluster.Spec)
	if name == "" && len(groups) == 1 {
		return groups[0], nil
	}

	var names []string
	for _, group := range groups {
		if group.Name == name {
			return group, nil
		}
		names = append(names, group.Name)
	}
	return rayspec.Group{}, fmt.Errorf("--worker-group must be one of the groups of %s: %v", targetOf(cluster), names)
}

func describeSize(cluster *rayv1.RayCluster, group rayspec.Group) string {
	least, most := group.Bounds()
	text := fmt.Sprintf("worker group %s of %s has %s, and at least %d",
		group.Name, targetOf(cluster), plural.Count(group.WantedReplicas(), "replica"), least)
	if most < math.MaxInt32 {
		text += fmt.Sprintf(" and at most %d", most)
	}
	return text
}
