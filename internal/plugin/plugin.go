// Package plugin is `kubectl ray`.
package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/crdcheck"
	"github.com/heliostat/heliostat/internal/historyclient"
)

// app is what the commands share.
type app struct {
	genericiooptions.IOStreams
	flags  *genericclioptions.ConfigFlags
	scheme *runtime.Scheme
	crds   crdcheck.Checker

	// envFiles were given to --env-file, so no package may hold them.
	envFiles []string
	// envIsKept tells that the service being updated has stored variables already.
	envIsKept bool
	project   project
	// output is --output, of the commands that run or await a job.
	output outputFlag

	// These are set by connect.
	connection *rest.Config
	client     client.WithWatch
	core       coreclient.CoreV1Interface
	runInPod   podRunner
	// history may be nil, which stands for none.
	history *historyclient.Client
}

// exitCode ends the program with a status, after the command has said why.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

const (
	exitFailed      = exitCode(1)
	exitInterrupted = exitCode(130)
)

// Run runs one command line, and returns its exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	const loadKubeconfigOnce = true
	a := &app{
		IOStreams: streams,
		flags:     genericclioptions.NewConfigFlags(loadKubeconfigOnce),
		scheme:    runtime.NewScheme(),
	}
	err := a.execute(ctx, args)
	if err == nil {
		return 0
	}

	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if ctx.Err() != nil {
		return int(exitInterrupted)
	}
	if lacksPoolCRD(err) {
		err = errNoPoolCRD
	}
	if meta.IsNoMatchError(err) {
		err = fmt.Errorf("%w: is Heliostat installed in this cluster?", err)
	}
	a.sayError(err)
	return int(exitFailed)
}

func (a *app) execute(ctx context.Context, args []string) error {
	types := runtime.NewSchemeBuilder(clientscheme.AddToScheme, rayv1.AddToScheme, poolv1.AddToScheme)
	if err := types.AddToScheme(a.scheme); err != nil {
		return err
	}
	root := a.rootCommand()
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-ray",
		Short:         "Run, inspect and diagnose Ray on Kubernetes",
		SilenceUsage:  true,
		SilenceErrors: true,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl ray"},
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	a.flags.AddFlags(root.PersistentFlags())
	_ = root.RegisterFlagCompletionFunc("namespace", a.completeNamespaces)

	root.AddCommand(
		a.jobCommand(),
		parentCommand("cronjob", "Run a cron job now", a.cronRunCommand()),
		parentCommand("create", "Create a cluster, a worker group or a pool",
			a.createClusterCommand(), a.createGroupCommand(), a.createPoolCommand()),
		parentCommand("scale", "Scale a worker group or a pool", a.scaleCommand(), a.scalePoolCommand()),
		parentCommand("migrate", "Prepare to replace KubeRay", a.migrateCommand()),
		a.serveCommand(),
		a.getCommand(),
		a.topCommand(),
		a.deleteCommand(),
		a.suspendCommand(),
		a.resumeCommand(),
		a.sessionCommand(),
		a.logCommand(),
		a.execCommand(),
		a.copyCommand(),
		a.doctorCommand(),
		a.historyCommand(),
		a.renderCommand(),
		a.uiCommand(),
		a.versionCommand(),
	)
	a.addProjectFile(root)
	return root
}

// parentCommand fails on a word that is not one of its commands, where cobra would show help and succeed.
func parentCommand(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	parent.AddCommand(commands...)
	return parent
}
