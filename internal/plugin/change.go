package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (a *app) scaleCommand() *cobra.Command {
	var name string
	var replicas, least, most int32
	command := &cobra.Command{Use: "cluster NAME", Short: "Scale one of a cluster's worker groups", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeNames(rayv1.KindRayCluster)}
	command.RunE = a.connected(func(ctx context.Context, args []string) error {
		var outcome string
		err := a.editCluster(ctx, args[0], func(cluster *rayv1.RayCluster) error {
			group, err := chooseGroup(cluster, name)
			if err != nil {
				return err
			}
			for flag, field := range map[string]**int32{"replicas": &group.Worker.Replicas, "min-replicas": &group.Worker.MinReplicas, "max-replicas": &group.Worker.MaxReplicas} {
				if value, _ := command.Flags().GetInt32(flag); command.Flags().Changed(flag) {
					*field = &value
				}
			}
			low, high := group.Bounds()
			if command.Flags().Changed("replicas") && (int(replicas) < low || int(replicas) > high) {
				return fmt.Errorf("--replicas %d is outside the group's bounds, %d to %d: give --min-replicas or --max-replicas too", replicas, low, high)
			}
			if command.Flags().Changed("replicas") && rayspec.Autoscaling(&cluster.Spec) {
				a.say("Warning: the autoscaler owns this cluster's replicas. Use --min-replicas and --max-replicas to bind it.")
			}
			outcome = fmt.Sprintf("worker group %s of %s has %d replicas, and at least %d", group.Name, targetOf(cluster), group.WantedReplicas(), low)
			if high < math.MaxInt32 {
				outcome += fmt.Sprintf(" and at most %d", high)
			}
			return nil
		})
		if err == nil {
			a.print("%s", outcome)
		}
		return err
	})
	flags := command.Flags()
	flags.StringVarP(&name, "worker-group", "w", "", "The group. It can be left out if there is only one.")
	flags.Int32VarP(&replicas, "replicas", "r", 0, "The wanted replicas.")
	flags.Int32Var(&least, "min-replicas", 0, "The least replicas.")
	flags.Int32Var(&most, "max-replicas", 0, "The most replicas.")
	command.MarkFlagsOneRequired("replicas", "min-replicas", "max-replicas")
	return command
}

func chooseGroup(cluster *rayv1.RayCluster, name string) (rayspec.Group, error) {
	var names []string
	groups := rayspec.Workers(&cluster.Spec)
	for _, group := range groups {
		if names = append(names, group.Name); group.Name == name || name == "" && len(groups) == 1 {
			return group, nil
		}
	}
	return rayspec.Group{}, fmt.Errorf("--worker-group must be one of the groups of %s: %v", targetOf(cluster), names)
}

// fetchAll fails before anything is done if any argument names nothing.
func (a *app) fetchAll(ctx context.Context, args []string) (objects []client.Object, err error) {
	for _, arg := range args {
		object, err := a.fetch(ctx, arg)
		if objects = append(objects, object); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func (a *app) deleteCommand() *cobra.Command {
	var sure bool
	command := &cobra.Command{Use: "delete [TYPE/]NAME...", Short: "Delete clusters, jobs, services or cron jobs", Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeTargets,
		RunE: a.connected(func(ctx context.Context, args []string) error {
			objects, err := a.fetchAll(ctx, args)
			if err != nil {
				return err
			}
			if !sure {
				_, _ = fmt.Fprintf(a.ErrOut, "Delete %s in the namespace %s? (y/N) ", strings.Join(args, ", "), a.namespace(""))
				if answer, _ := bufio.NewReader(a.In).ReadString('\n'); !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
					return errors.New("nothing was deleted: answer y, or use --yes")
				}
			}
			for _, object := range objects {
				if err := a.client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground)); err != nil {
					return err
				}
				a.print("%s deleted", targetOf(object))
			}
			return nil
		})}
	command.Flags().BoolVarP(&sure, "yes", "y", false, "Do not ask first.")
	return command
}

func (a *app) suspendCommand(suspend bool) *cobra.Command {
	verb, done, short := "resume", "resumed", "Start a suspended cluster, job, service or cron job again"
	if suspend {
		verb, done, short = "suspend", "suspended", "Stop the pods of a cluster, job or service, or a cron job's schedule"
	}
	return &cobra.Command{Use: verb + " [TYPE/]NAME...", Short: short, Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeTargets,
		RunE: a.connected(func(ctx context.Context, args []string) error {
			objects, err := a.fetchAll(ctx, args)
			if err != nil {
				return err
			}
			for _, object := range objects {
				if job, ok := object.(*rayv1.RayJob); ok && suspend {
					if job.Spec.Suspend = true; job.Status.EndTime != nil {
						return fmt.Errorf("%s has already ended", targetOf(job))
					} else if err := a.check(job); err != nil {
						return err
					}
				}
				if err := a.client.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"suspend":%t}}`, suspend))); err != nil {
					return err
				}
				a.print("%s %s", targetOf(object), done)
			}
			return nil
		})}
}
