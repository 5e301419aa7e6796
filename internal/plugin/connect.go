package plugin

import (
	"context"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/streaming/pkg/httpstream"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/historyclient"
	"github.com/heliostat/heliostat/internal/owner"
)

func (a *app) connect() error {
	if a.client != nil {
		return nil
	}

	connection, err := a.flags.ToRESTConfig()
	if err != nil {
		return err
	}
	connection.QPS = -1 // no rate limit on this side
	connection.WarningHandler = rest.NewWarningWriter(a.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	a.connection = connection
	a.runInPod = a.runThroughKubernetes

	a.core, err = coreclient.NewForConfig(connection)
	if err != nil {
		return err
	}
	a.history, err = historyclient.New(connection)
	if err != nil {
		return err
	}
	a.client, err = client.NewWithWatch(connection, client.Options{Scheme: a.scheme})
	return err
}

// knowsOfKubernetes is false where there is no kubeconfig, and the client would only guess at a server on localhost.
func (a *app) knowsOfKubernetes() bool {
	if a.client != nil || *a.flags.APIServer != "" {
		return true
	}
	kubeconfig, err := a.flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil || len(kubeconfig.Clusters) > 0 {
		return true
	}
	_, err = rest.InClusterConfig()
	return err == nil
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

// namespace is that of --namespace, or else the context's.
func (a *app) namespace() string { return a.namespaceFor("") }

// namespaceFor is that of --namespace, or else the one that a file names, or else the context's.
func (a *app) namespaceFor(inFile string) string {
	namespace, flagged, err := a.flags.ToRawKubeConfigLoader().Namespace()
	if inFile != "" && !flagged {
		return inFile
	}
	if err != nil {
		return metav1.NamespaceDefault // offline commands need no kubeconfig
	}
	return namespace
}

// create records the user as the object's owner.
func (a *app) create(ctx context.Context, object client.Object) error {
	owner.Stamp(ctx, a.client, object)
	if err := a.client.Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
		return err
	}

	// The flags have proved good, and the command may now run for hours.
	if err := a.saveProject(); err != nil {
		a.say("Warning: %v", err)
	}
	return nil
}

// printManifest is what --dry-run does in place of create. Somebody else may apply it, so it names no owner.
func (a *app) printManifest(object client.Object) error {
	owner.Remove(object)
	return a.printYAML(object)
}

// podRequest begins a request to one of a pod's subresources.
func (a *app) podRequest(pod *corev1.Pod, subresource string) *rest.Request {
	return a.core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource(subresource)
}

// lacksWebSockets reports whether a stream should be tried again over SPDY.
func lacksWebSockets(err error) bool {
	return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
}
