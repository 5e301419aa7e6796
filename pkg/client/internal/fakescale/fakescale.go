// Package fakescale gives the fake clientset a pool's scale subresource.
package fakescale

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/testing"

	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

var pools = poolv1.GroupVersion.WithResource("rayclusterpools")

// ObjectReaction answers GetScale and UpdateScale, and leaves the rest to testing.ObjectReaction.
func ObjectReaction(tracker testing.ObjectTracker) testing.ReactionFunc {
	standard := testing.ObjectReaction(tracker)
	return func(action testing.Action) (bool, runtime.Object, error) {
		if action.GetResource() != pools || action.GetSubresource() != "scale" {
			return standard(action)
		}

		switch action := action.(type) {
		case testing.GetActionImpl:
			scale, err := getScale(tracker, action.Namespace, action.Name)
			return true, scale, err
		case testing.UpdateActionImpl:
			scale, err := updateScale(tracker, action)
			return true, scale, err
		default:
			return standard(action)
		}
	}
}

func getScale(tracker testing.ObjectTracker, namespace, name string) (runtime.Object, error) {
	stored, err := tracker.Get(pools, namespace, name)
	if err != nil {
		return nil, err
	}

	pool := stored.(*poolv1.RayClusterPool)
	return &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{
			Name:              pool.Name,
			Namespace:         pool.Namespace,
			UID:               pool.UID,
			ResourceVersion:   pool.ResourceVersion,
			CreationTimestamp: pool.CreationTimestamp,
		},
		Spec:   autoscalingv1.ScaleSpec{Replicas: pool.Spec.Size},
		Status: autoscalingv1.ScaleStatus{Replicas: pool.Status.Ready},
	}, nil
}

func updateScale(tracker testing.ObjectTracker, action testing.UpdateActionImpl) (runtime.Object, error) {
	scale := action.Object.(*autoscalingv1.Scale)
	stored, err := tracker.Get(pools, action.Namespace, scale.Name)
	if err != nil {
		return nil, err
	}

	pool := stored.(*poolv1.RayClusterPool)
	pool.Spec.Size = scale.Spec.Replicas
	if err := tracker.Update(pools, pool, action.Namespace, action.UpdateOptions); err != nil {
		return nil, err
	}
	return getScale(tracker, action.Namespace, scale.Name)
}
