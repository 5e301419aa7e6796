package optional

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// NewReader makes a reader for Kinds.Live. It keeps missing kinds away from the manager's REST mapper, which every
// worker needs, and which stays locked while it asks the API server about such a kind.
func NewReader(mgr manager.Manager) (client.Reader, error) {
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	return discoveringReader{Reader: mgr.GetAPIReader(), discovery: discoverer.RESTClient()}, nil
}

type discoveringReader struct {
	client.Reader
	discovery rest.Interface
}

// List takes a list that ListOf has made.
func (r discoveringReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	kind := list.GetObjectKind().GroupVersionKind()
	var served metav1.APIResourceList
	err := r.discovery.Get().AbsPath("/apis", kind.Group, kind.Version).Do(ctx).Into(&served)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}

	isListed := func(resource metav1.APIResource) bool { return resource.Kind+"List" == kind.Kind }
	if !slices.ContainsFunc(served.APIResources, isListed) {
		return &meta.NoKindMatchError{GroupKind: kind.GroupKind()}
	}
	return r.Reader.List(ctx, list, options...)
}
