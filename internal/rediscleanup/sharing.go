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
	keys := rayspec.StorageNamespace(cluster)
	others := slices.Clone(f.Listed.clusters[keys])
	for i := range f.Neighbours {
		if other := &f.Neighbours[i]; KeysInUse(other) == keys {
			others = append(others, userOf(other))
		}
	}

	ours := serverOf(cluster)
	for _, other := range others {
		if !ours.mayBe(other.server) {
			continue
		}
		if other.namespace != cluster.Namespace {
			return "a RayCluster in another namespace" // its name is not for this namespace's users to see
		}
		return "RayCluster " + other.name
	}

	// A head outlasts an edit of its cluster's spec, and a deletion that orphans it.
	for _, head := range f.Listed.heads[keys] {
		if head.store == "" || head.store == f.Builder.StoreID() {
			return "pod " + head.name
		}
	}
	return ""
}

// clusterUser is a cluster that keeps keys in Redis.
type clusterUser struct {
	namespace string
	name      string
	server    server
}

func userOf(cluster *rayv1.RayCluster) clusterUser {
	return clusterUser{namespace: cluster.Namespace, name: cluster.Name, server: serverOf(cluster)}
}

// keepsRunning is false for a cluster whose pods are being deleted with it.
func keepsRunning(cluster *rayv1.RayCluster) bool {
	return cluster.DeletionTimestamp == nil || slices.Contains(cluster.Finalizers, metav1.FinalizerOrphanDependents)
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

// mayBe reports whether two addresses may lead to one Redis.
func (s server) mayBe(other server) bool {
	if s.host == "" || other.host == "" {
		return true
	}
	nameAndAddress := s.isIP() != other.isIP()
	maybeSameHost := nameAndAddress || s.shortestName() == other.shortestName()
	return maybeSameHost && s.port == other.port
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
