package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/spf13/pflag"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// outputFlag is --output: the directory that a job's output is downloaded to. It is empty for no download.
type outputFlag string

func (o *outputFlag) bind(flags *pflag.FlagSet) {
	flags.StringVar((*string)(o), "output", "",
		"Download what the job writes to $"+rayv1.EnvOutputDir+" into this directory, once it has ended.")
}

// turnOn keeps the settings of a spec that asks for output already.
func (o outputFlag) turnOn(spec *rayv1.RayJobSpec) {
	if o != "" && spec.Output == nil {
		spec.Output = &rayv1.JobOutput{}
	}
}

// prepareForOutput makes the directory, so that what would spoil the download shows before the job runs.
func (a *app) prepareForOutput(ctx context.Context, job *rayv1.RayJob) error {
	if a.output == "" {
		return nil
	}
	if err := checkHasOutput(job); err != nil {
		return err
	}
	if err := a.require(ctx, job.Namespace, toReadSecret("")); err != nil {
		return fmt.Errorf("--output reads the Secrets of a saved output, but %w", err)
	}

	root, err := openDirectory(string(a.output))
	if err != nil {
		return fmt.Errorf("--output needs a directory: %w", err)
	}
	return root.Close()
}

// withOutputOf downloads the output of a job that has ended with an exit code, which is nil for 0. A failure of the
// job's own counts before one of the download.
func (a *app) withOutputOf(ctx context.Context, job *rayv1.RayJob, exit error) error {
	clusterIsGone := job.Status.JobDeploymentStatus == rayv1.JobSuspended
	if a.output == "" || clusterIsGone {
		return exit
	}

	err := a.fetchOutput(ctx, job, string(a.output))
	switch {
	case err == nil:
		return exit
	case ctx.Err() != nil:
		a.say("The output is not fetched yet. Fetch it with `%s`.", a.commandForOutput(job.Name, job.Namespace))
		return exitInterrupted
	case exit != nil:
		a.say("error: %v", err)
		return exit
	}
	return err
}

func (a *app) commandForOutput(job, namespace string) string {
	return a.suggest(namespace, "job output", job, string(a.output))
}

// sayHowToFetchOutput follows sayHowToComeBack.
func (a *app) sayHowToFetchOutput(job *rayv1.RayJob) {
	if a.output != "" {
		a.say("  Fetch its output:  %s", a.commandForOutput(job.Name, job.Namespace))
	}
}

func (a *app) sayHowToFetchOutputOfRuns(cron *rayv1.RayCronJob) {
	if a.output != "" {
		a.say("Fetch a run's output with `%s`", a.commandForOutput("JOB", cron.Namespace))
	}
}

// withOutputDir tells a job that is sent from here where to write. The operator has put that in the RayJob's status.
func withOutputDir(env map[string]any, job *rayv1.RayJob) (map[string]any, error) {
	if job.Spec.Output == nil {
		return env, nil
	}
	if job.Status.Output == nil {
		return nil, errors.New("the operator has chosen no output directory: upgrade it, or leave out --output")
	}

	variables := map[string]any{rayv1.EnvOutputDir: job.Status.Output.Directory}
	own, _ := env["env_vars"].(map[string]any)
	maps.Copy(variables, own)
	env = maps.Clone(env)
	env["env_vars"] = variables
	return env, nil
}
