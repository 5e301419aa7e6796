// Package lastsnapshot is how the operator asks the recorder for a last snapshot of a cluster, before it takes the
// cluster's pods away. The two talk only through the RayCluster's annotations, so either can restart at any time.
package lastsnapshot

import (
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

// The keys that the operator and the recorder share.
const (
	Finalizer        = rayv1.FinalizerLastSnapshot
	AnnotationWanted = rayv1.AnnotationSnapshotWanted
	AnnotationTaken  = rayv1.AnnotationSnapshotTaken
)

// Patience is the longest that the operator waits for an answer.
const Patience = 30 * time.Second

// IsRecorded is false for a pool's cluster that no job has taken, since nothing has run there.
func IsRecorded(cluster *rayv1.RayCluster) bool { return !desired.IdleInPool(cluster) }

// Wanted gives the token of a cluster's request, and reports whether that still lacks its answer.
func Wanted(cluster *rayv1.RayCluster) (token string, isOpen bool) {
	token = cluster.Annotations[AnnotationWanted]
	return token, token != "" && cluster.Annotations[AnnotationTaken] != token
}

// Answer tells the operator that the snapshot for a token is stored. It succeeds if the cluster is gone.
func Answer(ctx context.Context, c client.Client, cluster *rayv1.RayCluster, token string) error {
	// A namesake ignores the answer, since no two requests have the same token.
	_, err := annotate(ctx, c, cluster, map[string]any{"annotations": map[string]any{AnnotationTaken: token}})
	return client.IgnoreNotFound(err)
}

// annotate merges metadata into a cluster's, and gives what was stored. It leaves its argument as it is.
func annotate(ctx context.Context, c client.Client, cluster *rayv1.RayCluster, metadata map[string]any) (*rayv1.RayCluster, error) {
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return nil, err
	}
	stored := &rayv1.RayCluster{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name}}
	return stored, c.Patch(ctx, stored, client.RawPatch(types.MergePatchType, patch))
}
