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

	a.core, err = coreclient.NewForConfig(connection)
	if err != nil {
		return err
	}
	a.client, err = client.NewWithWatch(connection, client.Options{Scheme: a.scheme})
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

func (a *app) create(ctx context.Context, object client.Object) error {
	if err := a.connect(); err != nil {
		return err
	}
	return a.client.Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict))
}

// podRequest begins a request to one of a pod's subresources.
func (a *app) podRequest(pod *corev1.Pod, subresource string) *rest.Request {
	return a.core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource(subresource)
}

// lacksWebSockets reports whether a stream should be tried again over SPDY.
func lacksWebSockets(err error) bool {
	return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
}
