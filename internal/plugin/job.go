package plugin

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func (a *app) jobCommand() *cobra.Command {
	return parentCommand("job", "Run, follow and stop jobs",
		a.submitCommand(), a.jobLogsCommand(), a.jobWaitCommand(), a.jobStopCommand(), a.jobRerunCommand(), a.jobOutputCommand())
}

// parseJob reads [rayjob/]NAME.
func parseJob(text string) (target, error) {
	if text != "" && !strings.Contains(text, "/") {
		return target{kind: rayv1.KindRayJob, name: text}, nil
	}
	named, err := parseTarget(text)
	if err != nil || named.kind != rayv1.KindRayJob {
		return target{}, fmt.Errorf("%q does not name a job: write NAME or rayjob/NAME, as `kubectl ray get jobs` lists them", text)
	}
	return named, nil
}

// fetchJobs checks that the user may read each job and use more verbs on it, and then reads them all.
func (a *app) fetchJobs(ctx context.Context, args []string, verbs ...string) ([]*rayv1.RayJob, error) {
	var typed []string
	var names []string
	for _, arg := range args {
		named, err := parseJob(arg)
		if err != nil {
			return nil, err
		}
		typed = append(typed, named.String())
		names = append(names, named.name)
	}
	if err := a.requireOnTargets(ctx, typed, verbs...); err != nil {
		return nil, err
	}

	var jobs []*rayv1.RayJob
	for _, name := range names {
		job := &rayv1.RayJob{}
		if err := a.client.Get(ctx, client.ObjectKey{Namespace: a.namespace(), Name: name}, job); err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// onJob makes a command's action out of one on the job that its one argument names.
func (a *app) onJob(run func(context.Context, *rayv1.RayJob) error, verbs ...string) func(*cobra.Command, []string) error {
	return a.connected(func(ctx context.Context, args []string) error {
		jobs, err := a.fetchJobs(ctx, args, verbs...)
		if err != nil {
			return err
		}
		return run(ctx, jobs[0])
	})
}

// completeJobs offers bare names, or rayjob/NAME once a type has been typed.
func (a *app) completeJobs(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	names := a.names(command.Context(), rayv1.GroupVersion.WithKind(rayv1.KindRayJob))
	if kind, _, hasKind := strings.Cut(typed, "/"); hasKind {
		for i, name := range names {
			names[i] = kind + "/" + name
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
