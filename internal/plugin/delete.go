package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (a *app) deleteCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "delete [TYPE/]NAME...",
		Short:             "Delete clusters, jobs, services, cron jobs or pools",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeTargets,
	}
	sure := command.Flags().BoolP("yes", "y", false, "Do not ask first.")

	command.RunE = a.connected(func(ctx context.Context, args []string) error {
		if err := a.requireOnTargets(ctx, args, "delete"); err != nil {
			return err
		}
		objects, err := a.fetchAll(ctx, args)
		if err != nil {
			return err
		}
		a.warnOfWaitingJobs(objects)
		if !*sure {
			if err := a.confirmDeletion(args); err != nil {
				return err
			}
		}
		return a.deleteAll(ctx, objects)
	})
	return command
}

func (a *app) confirmDeletion(targets []string) error {
	_, _ = fmt.Fprintf(a.ErrOut, "Delete %s in the namespace %s? (y/N) ", strings.Join(targets, ", "), a.namespace())

	line, _ := bufio.NewReader(a.In).ReadString('\n')
	answer := strings.ToLower(strings.TrimSpace(line))
	if answer != "y" && answer != "yes" {
		return errors.New("nothing was deleted: answer y, or use --yes")
	}
	return nil
}

func (a *app) deleteAll(ctx context.Context, objects []client.Object) error {
	for _, object := range objects {
		sameObject := client.Preconditions{UID: new(object.GetUID())}
		inBackground := client.PropagationPolicy(metav1.DeletePropagationBackground)
		if err := a.client.Delete(ctx, object, sameObject, inBackground); err != nil {
			return err
		}
		a.print("%s deleted", targetOf(object))
	}
	return nil
}
