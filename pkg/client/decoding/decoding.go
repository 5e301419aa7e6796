// Package decoding tells callers of the Go client about a stored object that does not fit its Go type.
//
// Such an object has its metadata, an empty spec, and the reason in its DecodeError field. A call that returns one
// object also returns an [*Error] for it. A list, a watch or an informer keeps it among the others: see [Check].
package decoding

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

// Error says that a stored object does not fit its Go type. The request itself succeeded, so a write took effect.
type Error struct {
	Kind      string
	Namespace string
	Name      string
	// Reason is the object's DecodeError.
	Reason string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s %s/%s cannot be decoded: %s", e.Kind, e.Namespace, e.Name, e.Reason)
}

// Check returns an [*Error] if an object was not decoded whole, and otherwise nil.
// An object of any other API, such as the Status in a watch's error event, gives nil.
func Check(object runtime.Object) error {
	switch object := object.(type) {
	case *rayv1.RayCluster:
		return errorFor(rayv1.KindRayCluster, object, object.DecodeError)
	case *rayv1.RayJob:
		return errorFor(rayv1.KindRayJob, object, object.DecodeError)
	case *rayv1.RayService:
		return errorFor(rayv1.KindRayService, object, object.DecodeError)
	case *rayv1.RayCronJob:
		return errorFor(rayv1.KindRayCronJob, object, object.DecodeError)
	case *poolv1.RayClusterPool:
		return errorFor(poolv1.KindRayClusterPool, object, object.DecodeError)
	}
	return nil
}

func errorFor(kind string, object metav1.Object, reason string) error {
	if reason == "" {
		return nil
	}
	return &Error{
		Kind:      kind,
		Namespace: object.GetNamespace(),
		Name:      object.GetName(),
		Reason:    reason,
	}
}
