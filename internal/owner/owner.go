// Package owner records who made a Ray object, for the clients that create them.
package owner

import (
	"context"
	"errors"
	"maps"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// ErrNoName is for credentials that Kubernetes accepts, and has no name for.
var ErrNoName = errors.New("the credentials have no user name")

// Caller asks Kubernetes for the user name behind a client's credentials.
func Caller(ctx context.Context, server client.Writer) (string, error) {
	review := &authenticationv1.SelfSubjectReview{}
	if err := server.Create(ctx, review); err != nil {
		return "", err
	}
	if review.Status.UserInfo.Username == "" {
		return "", ErrNoName
	}
	return review.Status.UserInfo.Username, nil
}

// Stamp makes the caller the owner of an object that is about to be created. If Kubernetes does not say who that is,
// the object gets no owner: a name that came with it may be somebody else's.
func Stamp(ctx context.Context, server client.Writer, object metav1.Object) {
	name, _ := Caller(ctx, server)
	Set(object, name)
}

// Of is empty for an object that has no owner.
func Of(object metav1.Object) string { return object.GetAnnotations()[rayv1.AnnotationOwner] }

// Set replaces an object's owner. An empty name removes it.
func Set(object metav1.Object, name string) {
	if name == "" {
		Remove(object)
		return
	}

	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[rayv1.AnnotationOwner] = name
	object.SetAnnotations(annotations)
}

// Remove is for a manifest that somebody else may apply.
func Remove(object metav1.Object) {
	annotations := maps.Clone(object.GetAnnotations())
	delete(annotations, rayv1.AnnotationOwner)
	if len(annotations) == 0 {
		annotations = nil
	}
	object.SetAnnotations(annotations)
}
