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
)

// app is what the commands share.
type app struct {
	genericiooptions.IOStreams
	flags  *genericclioptions.ConfigFlags
	scheme *runtime.Scheme

	// These are set by connect.
	connection *rest.Config
	client     client.WithWatch
	core       coreclient.CoreV1Interface
}

// exitCode ends the program with a status, after the command has said why.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

const interrupted = exitCode(130)

// Run runs one command line, and returns its exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	a := &app{IOStreams: streams, flags: genericclioptions.NewConfigFlags(true), scheme: runtime.NewScheme()}
	root := a.root()
	root.SetArgs(args)
	err := errors.Join(clientscheme.AddToScheme(a.scheme), rayv1.AddToScheme(a.scheme))
	if err == nil {
		err = root.ExecuteContext(ctx)
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return int(interrupted)
	case meta.IsNoMatchError(err):
		err = fmt.Errorf("%w: is Heliostat installed in this cluster?", err)
	}
	a.say("error: %v", err)
	return 1
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: "kubectl-ray", Short: "Run, inspect and diagnose Ray on Kubernetes", SilenceUsage: true, SilenceErrors: true,
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl ray"},
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	a.flags.AddFlags(root.PersistentFlags())
	_ = root.RegisterFlagCompletionFunc("namespace", a.completeNamespaces)
	root.AddCommand(
		group("job", "Run jobs", a.submitCommand()),
		group("create", "Create a cluster or a worker group", a.createClusterCommand(), a.createGroupCommand()),
		group("scale", "Scale a worker group", a.scaleCommand()),
		group("migrate", "Prepare to replace KubeRay", a.migrateCommand()),
		a.getCommand(), a.deleteCommand(), a.suspendCommand(true), a.suspendCommand(false), a.sessionCommand(), a.logCommand(),
		a.doctorCommand(), a.renderCommand(), a.uiCommand(), a.versionCommand(),
	)
	return root
}

// group fails on a word that is none of its commands, where cobra would show help and succeed.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	parent.AddCommand(commands...)
	return parent
}

// say is for progress and warnings, which stay out of a command's output.
func (a *app) say(format string, args ...any) { _, _ = fmt.Fprintf(a.ErrOut, format+"\n", args...) }

func (a *app) print(format string, args ...any) { _, _ = fmt.Fprintf(a.Out, format+"\n", args...) }

func (a *app) connect() (err error) {
	if a.client != nil {
		return nil
	}
	if a.connection, err = a.flags.ToRESTConfig(); err != nil {
		return err
	}
	a.connection.QPS, a.connection.WarningHandler = -1, rest.NewWarningWriter(a.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	if a.core, err = coreclient.NewForConfig(a.connection); err != nil {
		return err
	}
	a.client, err = client.NewWithWatch(a.connection, client.Options{Scheme: a.scheme})
	return err
}

// connected makes a command's action out of one that needs the cluster.
func (a *app) connected(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := a.connect(); err != nil {
			return err
		}
		return run(command.Context(), args)
	}
}

// namespace is that of --namespace, or else the file's, or else the context's.
func (a *app) namespace(fromFile string) string {
	namespace, flagged, err := a.flags.ToRawKubeConfigLoader().Namespace()
	if fromFile != "" && !flagged {
		return fromFile
	} else if err != nil {
		return "default" // offline commands need no kubeconfig
	}
	return namespace
}

// scope is the namespace to list in.
func (a *app) scope(all bool) string {
	if all {
		return ""
	}
	return a.namespace("")
}
