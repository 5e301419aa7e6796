package plugin

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/teamdefaults"
	"github.com/heliostat/heliostat/internal/userenv"
)

const (
	envFlag     = "env"
	envFileFlag = "env-file"
	secretFlag  = "secret"
	volumeFlag  = "volume"
)

// environment is --env, --env-file, --secret and --volume. A command that makes pods takes these steps:
//
//  1. bind, and readEnvironment once the flags are parsed;
//  2. Reuse, if it updates an object;
//  3. after the team's defaults, AddToCluster for a cluster, or else AddReferences and AddToRuntimeEnv;
//  4. sayEnvNotStored for --dry-run, or else needs and then storeEnvironment, before it writes the object.
type environment struct {
	given userenv.Flags
	// Env is nil until readEnvironment.
	*userenv.Env
}

func (e *environment) bind(flags *pflag.FlagSet) {
	const repeatable = " It can be repeated."
	flags.StringArrayVar(&e.given.Env, envFlag, nil,
		"A variable, as NAME=VALUE in plain text. NAME alone takes its value from your environment, "+
			"and keeps it secret."+repeatable)
	flags.StringArrayVar(&e.given.EnvFiles, envFileFlag, nil,
		"A .env file, whose variables are kept in a Secret."+repeatable)
	flags.StringArrayVar(&e.given.Secrets, secretFlag, nil,
		"A Secret whose keys become variables, as NAME, or one of its keys, as VARIABLE=NAME/KEY."+repeatable)
	flags.StringArrayVar(&e.given.Volumes, volumeFlag, nil,
		"A volume for every Ray pod, as CLAIM:/path[:ro], configmap:NAME:/path or secret:NAME:/path."+repeatable)
	_ = cobra.MarkFlagFilename(flags, envFileFlag)
}

// readEnvironment needs no Kubernetes. Call it before packCode, which then leaves out the files of variables.
func (a *app) readEnvironment(e *environment) error {
	if len(a.project.valuesTaken(envFileFlag)) == 0 {
		e.given.BelowFiles = slices.Concat(e.given.BelowFiles, a.project.valuesTaken(envFlag), a.project.valuesTaken(secretFlag))
	}
	read, err := e.given.Read(os.LookupEnv)
	if err != nil {
		return err
	}
	e.Env = read
	a.envFiles = e.given.EnvFiles
	for _, warning := range read.Warnings {
		a.say("Warning: %s", warning)
	}
	return nil
}

// needs is empty if there are no variables to store.
func (e *environment) needs() []need {
	if e.SecretName == "" {
		return nil
	}
	return toStore
}

// changesPods reports whether the flags ask for what no runtime environment can give.
func (e *environment) changesPods() bool { return len(e.given.Secrets)+len(e.given.Volumes) > 0 }

// override clears the team's volumes whose paths the flags take.
func (e *environment) override(defaults *team) {
	defaults.Volumes = slices.DeleteFunc(defaults.Volumes, func(volume teamdefaults.Volume) bool {
		return e.MountsAt(volume.MountPath)
	})
}

// checkEnvironment looks for the objects that the flags name, for a cluster that has been given them.
func (a *app) checkEnvironment(ctx context.Context, namespace string, e *environment, spec *rayv1.RayClusterSpec) error {
	if err := e.CheckObjects(ctx, a.client, namespace); err != nil {
		return err
	}
	for _, warning := range e.ClaimWarnings(ctx, a.client, namespace, spec) {
		a.say("Warning: %s", warning)
	}
	return nil
}

// storeEnvironment is checkEnvironment, and then stores the variables that the cluster's pods get from a Secret.
func (a *app) storeEnvironment(ctx context.Context, namespace string, e *environment, spec *rayv1.RayClusterSpec) error {
	if err := a.checkEnvironment(ctx, namespace, e, spec); err != nil {
		return err
	}
	return e.Store(ctx, a.storeIn(namespace))
}

// sayEnvNotStored is what --dry-run does in place of storeEnvironment.
func (a *app) sayEnvNotStored(e *environment) {
	if e.SecretName != "" {
		a.say("The secret variables were not stored, since this is a dry run, so the manifest cannot be applied as it is")
	}
}
