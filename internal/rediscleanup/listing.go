package rediscleanup

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Listing is who in one Kubernetes namespace uses which keys. It keeps a few words of each user, and finds them by
// their storage namespace, so that one listing can serve all the clusters that are deleted together.
type Listing struct {
	clusters map[string][]clusterUser
	heads    map[string][]headUser
}

type headUser struct {
	name string
	// store is empty for KubeRay's heads, which do not say which Redis they use.
	store string
}

// NewListing takes all the clusters and head pods of a namespace.
func NewListing(clusters []rayv1.RayCluster, heads []metav1.PartialObjectMetadata) Listing {
	listing := Listing{clusters: map[string][]clusterUser{}, heads: map[string][]headUser{}}
	running := map[types.UID]bool{}
	for i := range clusters {
		cluster := &clusters[i]
		running[cluster.UID] = keepsRunning(cluster)
		if keys := KeysInUse(cluster); keys != "" {
			listing.clusters[keys] = append(listing.clusters[keys], userOf(cluster))
		}
	}

	for i := range heads {
		head := &heads[i]
		keys := head.Annotations[rayv1.AnnotationStorageNamespace]
		if keys != "" && headKeepsRunning(head, running) {
			user := headUser{name: head.Name, store: head.Annotations[rayv1.AnnotationGCSStore]}
			listing.heads[keys] = append(listing.heads[keys], user)
		}
	}
	return listing
}

// KeysInUse is the storage namespace that a cluster has in Redis. It is empty if the cluster has none, or is going.
func KeysInUse(cluster *rayv1.RayCluster) string {
	if !keepsRunning(cluster) || !rayspec.UsesRedis(cluster) {
		return ""
	}
	return rayspec.StorageNamespace(cluster)
}

// headKeepsRunning is false for the head of a cluster that is gone, since the garbage collector is about to take it.
func headKeepsRunning(head metav1.Object, runningClusters map[types.UID]bool) bool {
	if head.GetDeletionTimestamp() != nil {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(head)
	return owner == nil || owner.Kind != rayv1.KindRayCluster || runningClusters[owner.UID]
}
