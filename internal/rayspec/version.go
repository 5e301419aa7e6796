package rayspec

import (
	"regexp"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/lru"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// Version is a version of Ray. One that is empty or cannot be read, such as "nightly", is unknown.
type Version string

// Feature is something that Ray has from some version on. Its value is that version.
type Feature string

// What each version of Ray has. docs/versions.md gives the same table to users.
const (
	// Supported leaves out the versions that Ray's makers advise against.
	Supported     Feature = "2.38"
	RedisUsername Feature = "2.41"
	// OptionalStartParams is an autoscaler that can do without the key rayStartParams in a group.
	OptionalStartParams Feature = "2.45"
	// DashboardWithoutGRPC needs no --dashboard-grpc-port. Ray 2.39 has that port, and 2.54 refuses the flag.
	DashboardWithoutGRPC Feature = "2.45"
	// KeyValueLabels is `--labels=k=v`. An older Ray takes only JSON.
	KeyValueLabels      Feature = "2.45"
	DefaultAutoscalerV2 Feature = "2.48"
	// IPv6 has been run with Ray 2.54 only.
	IPv6 Feature = "2.51"
	// AutoscalerReadsRequests is an autoscaler that counts a group's CPU request, or its field resources.
	// Ray 2.39 reads only limits and num-cpus. The versions between the two have not been checked.
	AutoscalerReadsRequests Feature = "2.52"
	Tokens                  Feature = "2.52"
	// HealthEndpoint is one endpoint for a node's whole health.
	HealthEndpoint Feature = "2.53"
	// AgentDemandsToken closes the agent's port, which takes jobs too.
	AgentDemandsToken Feature = "2.54"
	// LabelSelectorOfJob is a job's entrypoint_label_selector, which Ray checks before it records the job.
	LabelSelectorOfJob Feature = "2.54"
	KubernetesTokens   Feature = "2.55"
	HAProxy            Feature = "2.55"
	// MayHaveRocksDB is the first version that is not known to lack RocksDB.
	MayHaveRocksDB Feature = "2.55"
	GroupPriority  Feature = "2.56"
	RocksDB        Feature = "2.57"
	// TokenByDefault demands a token unless RAY_AUTH_MODE is "disabled", and guards the metrics with it.
	TokenByDefault Feature = "2.61"
)

// Known reports whether the version can be read.
func (v Version) Known() bool { return v.parsed() != nil }

// recentVersions spares a regular expression, which each pass would run a dozen times.
var recentVersions = lru.New(64)

// parsed is nil for a version that cannot be read.
func (v Version) parsed() *version.Version {
	if known, found := recentVersions.Get(v); found {
		return known.(*version.Version)
	}
	parsed, _ := version.ParseGeneric(string(v))
	const longestKept = 64
	if len(v) <= longestKept {
		recentVersions.Add(v, parsed)
	}
	return parsed
}

// Has is false for an unknown version.
func (v Version) Has(feature Feature) bool { return VersionAtLeast(string(v), string(feature)) }

// Lacks is false for an unknown version too.
func (v Version) Lacks(feature Feature) bool { return v.Known() && !v.Has(feature) }

// Contradicts reports whether both versions are known, and differ in a part that both state.
func (v Version) Contradicts(other Version) bool {
	if !v.Known() || !other.Known() {
		return false
	}
	ours := v.parsed().Components()
	theirs := other.parsed().Components()
	for i := range min(len(ours), len(theirs)) {
		if ours[i] != theirs[i] {
			return true
		}
	}
	return false
}

// AnnotationSentImage is on the pods of a cluster that the v1 API has made. It has the image as the request gave it.
const AnnotationSentImage = "ray.io/compute-image"

// EffectiveVersion is the Ray that a cluster is taken to run: the first stock image's tag, or else rayVersion.
func EffectiveVersion(spec *rayv1.RayClusterSpec) Version {
	for _, group := range Groups(spec) {
		if tag := group.ImageVersion(); tag != "" {
			return tag
		}
	}

	// Clients of the v1 API send an old version, such as 2.9.3, whatever their image has.
	stated := Version(spec.RayVersion)
	_, isFromV1 := spec.HeadGroupSpec.Template.Annotations[AnnotationSentImage]
	if isFromV1 && stated.Lacks(Supported) {
		return ""
	}
	return stated
}

// ImageVersion is the version in the tag of the group's image, if that is one of Ray's own.
func (g Group) ImageVersion() Version { return Version(StockImageVersion(g.RayContainer().Image)) }

// VersionAtLeast is false for a version that is absent or cannot be read.
func VersionAtLeast(rayVersion, least string) bool {
	parsed := Version(rayVersion).parsed()
	return parsed != nil && parsed.AtLeast(Version(least).parsed())
}

var stockImage = regexp.MustCompile(`(?:^|/)rayproject/ray(?:-ml|-llm)?(?::(\d+\.\d+\.\d+)|[:@]|$)`)

// IsStockImage reports whether an image is one of Ray's own, with whatever tag.
func IsStockImage(image string) bool { return stockImage.MatchString(image) }

// StockImageVersion is the version in the tag of one of Ray's own images, or empty.
func StockImageVersion(image string) string {
	if tag := stockImage.FindStringSubmatch(image); tag != nil {
		return tag[1]
	}
	return ""
}
