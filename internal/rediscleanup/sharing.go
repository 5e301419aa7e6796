package rediscleanup

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const defaultRedisPort = "6379"

// otherUser names a cluster or a head that may use the same keys, or is empty. The two clusters of a RayService's
// upgrade do, if its spec fixes the storage namespace. In doubt the keys count as shared: leaving them loses nothing.
func (f Facts) otherUser() string {
	cluster := f.Builder.Cluster
	for i := range f.Neighbours {
		other := &f.Neighbours[i]
		if !keepsRunning(other) || !mayShareKeys(cluster, other) {
			continue
		}
		if other.Namespace != cluster.Namespace {
			return "a RayCluster in another namespace" // its name is not for this namespace's users to see
		}
		return "RayCluster " + other.Name
	}

	// A head outlasts an edit of its cluster's spec, and a deletion that orphans it.
	for i := range f.Heads {
		head := &f.Heads[i]
		if f.headKeepsRunning(head) && f.headMayUseKeys(head) {
			return "pod " + head.Name
		}
	}
	return ""
}

// keepsRunning is false for a cluster whose pods are being deleted with it.
func keepsRunning(cluster *rayv1.RayCluster) bool {
	return cluster.DeletionTimestamp == nil || slices.Contains(cluster.Finalizers, metav1.FinalizerOrphanDependents)
}

func (f Facts) headKeepsRunning(head metav1.Object) bool {
	if head.GetDeletionTimestamp() != nil {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(head)
	if owner == nil || owner.Kind != rayv1.KindRayCluster {
		return true
	}
	for i := range f.Neighbours {
		if f.Neighbours[i].UID == owner.UID {
			return keepsRunning(&f.Neighbours[i])
		}
	}
	return false // the garbage collector is about to take it
}

func (f Facts) headMayUseKeys(head metav1.Object) bool {
	annotations := head.GetAnnotations()
	if annotations[rayv1.AnnotationStorageNamespace] != rayspec.StorageNamespace(f.Builder.Cluster) {
		return false
	}
	store := annotations[rayv1.AnnotationGCSStore]
	return store == "" || store == f.Builder.StoreID() // KubeRay's heads do not say which Redis they use
}

func mayShareKeys(cluster, other *rayv1.RayCluster) bool {
	if !rayspec.UsesRedis(other) || rayspec.StorageNamespace(cluster) != rayspec.StorageNamespace(other) {
		return false
	}
	ours := serverOf(cluster)
	theirs := serverOf(other)
	if ours.host == "" || theirs.host == "" {
		return true
	}
	nameAndAddress := ours.isIP() != theirs.isIP()
	maybeSameHost := nameAndAddress || ours.shortestName() == theirs.shortestName()
	return maybeSameHost && ours.port == theirs.port
}

// server is where a cluster finds Redis. The host is empty if the spec does not show it, as when a Secret holds it.
type server struct {
	host string
	port string
	// namespace is the one in which a short name is looked up.
	namespace string
}

// serverOf reads the address as the clean-up's script does.
func serverOf(cluster *rayv1.RayCluster) server {
	own, _ := rayspec.Head(&cluster.Spec).Env(rayspec.EnvRedisAddress)
	address := own.Value
	if options := cluster.Spec.GcsFaultToleranceOptions; options != nil {
		address = cmp.Or(options.RedisAddress, address)
	}
	address, _, _ = strings.Cut(address, ",")
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "redis://" + address
	}

	parsed, err := url.Parse(address)
	if err != nil || strings.Contains(parsed.Host, "$(") {
		return server{}
	}
	return server{
		host:      strings.TrimSuffix(strings.ToLower(parsed.Hostname()), "."),
		port:      cmp.Or(parsed.Port(), defaultRedisPort),
		namespace: cluster.Namespace,
	}
}

func (s server) isIP() bool { return net.ParseIP(s.host) != nil }

// shortestName means the same in every namespace. It is redis.team for redis, and for redis.team.svc.cluster.local.
func (s server) shortestName() string {
	if s.isIP() {
		return net.ParseIP(s.host).String()
	}
	name, _, _ := strings.Cut(s.host+".", ".svc.")
	name = strings.TrimSuffix(name, ".")
	if !strings.Contains(name, ".") {
		return name + "." + s.namespace
	}
	return name
}
