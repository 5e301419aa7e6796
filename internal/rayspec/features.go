package rayspec

import (
	"cmp"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// EnvAutoscalerV2 on the head's Ray container is how Ray itself is told the autoscaler's version.
const EnvAutoscalerV2 = "RAY_enable_autoscaler_v2"

// VersionAtLeast is false for a version that is absent or cannot be read.
func VersionAtLeast(rayVersion, least string) bool {
	parsed, err := version.ParseGeneric(rayVersion)
	return err == nil && parsed.AtLeast(version.MustParseGeneric(least))
}

var stockImage = regexp.MustCompile(`(?:^|/)rayproject/ray(?:-ml|-llm)?:(\d+\.\d+\.\d+)`)

// StockImageVersion is the version in the tag of one of Ray's own images, or empty.
func StockImageVersion(image string) string {
	if tag := stockImage.FindStringSubmatch(image); tag != nil {
		return tag[1]
	}
	return ""
}

// Autoscaling reports whether the head runs Ray's autoscaler.
func Autoscaling(spec *rayv1.RayClusterSpec) bool {
	return ptr.Deref(spec.EnableInTreeAutoscaling, false)
}

// AutoscalerOptions is never nil.
func AutoscalerOptions(spec *rayv1.RayClusterSpec) rayv1.AutoscalerOptions {
	return ptr.Deref(spec.AutoscalerOptions, rayv1.AutoscalerOptions{})
}

// AutoscalerVersion is the version that Ray will run. An unknown Ray counts as an old one.
func AutoscalerVersion(spec *rayv1.RayClusterSpec) rayv1.AutoscalerVersion {
	if chosen := AutoscalerOptions(spec).Version; chosen != nil {
		return *chosen
	}
	v2 := VersionAtLeast(spec.RayVersion, "2.47.0")
	if variable, ok := Head(spec).Env(EnvAutoscalerV2); ok {
		v2 = Truthy(variable.Value)
	}
	if v2 {
		return rayv1.AutoscalerV2
	}
	return rayv1.AutoscalerV1
}

// Truthy reads an environment variable as Ray does.
func Truthy(value string) bool { return value == "1" || strings.EqualFold(value, "true") }

// FaultTolerant reports whether GCS fault tolerance is asked for, in either form.
func FaultTolerant(cluster *rayv1.RayCluster) bool {
	return cluster.Spec.GcsFaultToleranceOptions != nil ||
		strings.EqualFold(cluster.Annotations[rayv1.AnnotationFaultTolerance], "true")
}

// UsesRocksDB reports whether the GCS keeps its data on a volume.
func UsesRocksDB(spec *rayv1.RayClusterSpec) bool {
	return spec.GcsFaultToleranceOptions != nil && spec.GcsFaultToleranceOptions.Backend == rayv1.GcsBackendRocksDB
}

// UsesRedis reports whether the GCS keeps its data in Redis.
func UsesRedis(cluster *rayv1.RayCluster) bool {
	return FaultTolerant(cluster) && !UsesRocksDB(&cluster.Spec)
}

// Names that Ray gives to its storage settings.
const (
	EnvRedisAddress     = "RAY_REDIS_ADDRESS"
	EnvRedisUsername    = "REDIS_USERNAME"
	EnvRedisPassword    = "REDIS_PASSWORD"
	EnvStorageNamespace = "RAY_external_storage_namespace"
	EnvGCSStorage       = "RAY_gcs_storage"
	EnvGCSStoragePath   = "RAY_gcs_storage_path"
)

// StorageNamespace keeps a cluster's Redis keys apart.
func StorageNamespace(cluster *rayv1.RayCluster) string {
	own, _ := Head(&cluster.Spec).Env(EnvStorageNamespace)
	options := ptr.Deref(cluster.Spec.GcsFaultToleranceOptions, rayv1.GcsFaultToleranceOptions{})
	return cmp.Or(own.Value, options.ExternalStorageNamespace, cluster.Annotations[rayv1.AnnotationStorageNamespace], string(cluster.UID))
}

// UpgradeType is upgradeStrategy.type, or empty.
func UpgradeType(spec *rayv1.RayClusterSpec) rayv1.RayClusterUpgradeType {
	if spec.UpgradeStrategy == nil {
		return ""
	}
	return ptr.Deref(spec.UpgradeStrategy.Type, "")
}

// IngressOptions gives the options under either spelling, or empty ones.
func IngressOptions(spec *rayv1.RayClusterSpec) rayv1.IngressOptions {
	return *cmp.Or(spec.HeadGroupSpec.IngressOptions, spec.HeadGroupSpec.IngressConfig, &rayv1.IngressOptions{})
}

// IngressEnabled reports whether the dashboard is to be exposed.
func IngressEnabled(spec *rayv1.RayClusterSpec) bool {
	return ptr.Deref(spec.HeadGroupSpec.EnableIngress, false)
}

// Restricts gives the directions of traffic that spec.networkPolicy restricts.
func Restricts(spec *rayv1.RayClusterSpec) (ingress, egress bool) {
	policy := spec.NetworkPolicy
	return policy != nil && policy.Mode != rayv1.NetworkPolicyDenyAllEgress, policy != nil && policy.Mode != rayv1.NetworkPolicyDenyAllIngress
}

// NetworkRules is the traffic that the user allows for a group, in a spec that has a networkPolicy.
func (g Group) NetworkRules(spec *rayv1.RayClusterSpec) rayv1.NetworkPolicyRules {
	if g.IsHead() {
		return ptr.Deref(spec.NetworkPolicy.Head, rayv1.NetworkPolicyRules{})
	}
	for _, own := range spec.NetworkPolicy.WorkerGroups {
		if own.GroupName == g.Name {
			return own.NetworkPolicyRules
		}
	}
	return ptr.Deref(spec.NetworkPolicy.Worker, rayv1.NetworkPolicyRules{})
}
