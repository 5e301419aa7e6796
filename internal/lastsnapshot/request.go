package lastsnapshot

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
)

// Ask stores a new request. It fails with a conflict if the cluster has changed since it was read. The cluster gets
// the new resource version, so that another write can follow.
func Ask(ctx context.Context, c client.Client, cluster *rayv1.RayCluster, now time.Time) error {
	return setRequest(ctx, c, cluster, new(now.UTC().Format(time.RFC3339Nano)))
}

// Withdraw removes a request and its answer, so that neither counts the next time that pods are to go.
// It treats the resource version as Ask does.
func Withdraw(ctx context.Context, c client.Client, cluster *rayv1.RayCluster) error {
	return setRequest(ctx, c, cluster, nil)
}

// HasAnnotations reports whether there is anything to withdraw.
func HasAnnotations(cluster *rayv1.RayCluster) bool {
	return cluster.Annotations[AnnotationWanted] != "" || cluster.Annotations[AnnotationTaken] != ""
}

func setRequest(ctx context.Context, c client.Client, cluster *rayv1.RayCluster, token *string) error {
	stored, err := annotate(ctx, c, cluster, map[string]any{
		"resourceVersion": cluster.ResourceVersion,
		"annotations":     map[string]any{AnnotationWanted: token, AnnotationTaken: nil},
	})
	if err != nil {
		return err
	}
	cluster.ResourceVersion = stored.ResourceVersion

	isAsSent := !HasAnnotations(stored)
	if token != nil {
		isAsSent = stored.Annotations[AnnotationWanted] == *token
	}
	if !isAsSent {
		return admission.ChangedError(rayv1.KindRayCluster, []string{"metadata.annotations[" + AnnotationWanted + "]"})
	}
	return nil
}
