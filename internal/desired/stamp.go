package desired

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// HashVersion names the algorithm of SpecHash, not the release, so that an upgrade of the operator
// touches no pod. Pods stamped with another value are taken as current and stamped anew.
const HashVersion = "heliostat-1"

// podInputs is the part of the spec that shapes a group's pods. Empty values do not count, so a new
// field here or in Kubernetes' types changes no hash until it is used.
type podInputs struct {
	Template    any                             `json:"template"`
	Params      map[string]string               `json:"params"`
	Resources   map[string]string               `json:"resources"`
	Labels      map[string]string               `json:"labels"`
	RayVersion  string                          `json:"rayVersion"`
	GCSPort     string                          `json:"gcsPort"`
	HeadService string                          `json:"headService"`
	Autoscaler  *rayv1.AutoscalerOptions        `json:"autoscaler"`
	Storage     *rayv1.GcsFaultToleranceOptions `json:"storage"`
	History     *rayv1.HistoryServerOptions     `json:"history"`
	PodFQDN     *rayv1.PodFQDN                  `json:"podFQDN"`
	Auth        *rayv1.AuthOptions              `json:"auth"`
	TLS         *rayv1.TLSOptions               `json:"tls"`
	Drain       int32                           `json:"drain,omitempty"`
}

// Stamp is the annotations that record what a pod of the group is made from.
func (b Builder) Stamp(group rayspec.Group) map[string]string {
	return map[string]string{rayv1.AnnotationSpecHash: b.SpecHash(group), rayv1.AnnotationHashVersion: HashVersion}
}

// SpecHash changes when the group's pods would be built differently. It leaves out what Kueue edits
// (tolerations, scheduling gates), the cluster's metadata and the operator's own settings.
func (b Builder) SpecHash(group rayspec.Group) string {
	spec := &b.Cluster.Spec
	template := *group.Template
	template.Spec.Tolerations, template.Spec.SchedulingGates = nil, nil
	inputs := podInputs{
		Template: &template, Params: group.Params, Resources: group.Resources, Labels: group.Labels,
		RayVersion: spec.RayVersion, GCSPort: b.gcsPort(), HeadService: b.HeadServiceName(),
		Storage: spec.GcsFaultToleranceOptions.DeepCopy(), History: spec.HistoryServerOptions, Drain: group.DrainSeconds(),
	}
	if storage := inputs.Storage; storage != nil {
		// These shape the clean-up Job and the claim, and no pod.
		if storage.CleanupResources = nil; storage.Storage != nil {
			storage.Storage = &rayv1.GcsStorage{ClaimName: storage.Storage.ClaimName, SubPath: storage.Storage.SubPath}
		}
		if !group.IsHead() {
			inputs.Storage = &rayv1.GcsFaultToleranceOptions{Backend: rayv1.GcsBackendRedis} // a worker knows only that there is some
		}
	}
	inputs.PodFQDN = spec.PodFQDN
	if rayspec.TokenAuth(spec) {
		inputs.Auth = spec.AuthOptions.DeepCopy()
		inputs.Auth.Mode = rayv1.AuthModeToken
	}
	if tls := rayspec.TLSOptions(spec); rayspec.TLSEnabled(spec) {
		inputs.TLS = &rayv1.TLSOptions{Enabled: tls.Enabled, IssuerRef: tls.IssuerRef}
		if tls.Provider != rayv1.TLSProviderBuiltIn {
			inputs.TLS.Provider = tls.Provider
		}
	}
	if rayspec.Autoscaling(spec) {
		options := rayv1.AutoscalerOptions{}
		if group.IsHead() {
			options = rayspec.AutoscalerOptions(spec)
			options.IdleTimeoutSeconds, options.UpscalingMode = nil, nil // Ray reads these from the live object
		}
		options.Version = new(rayspec.AutoscalerVersion(spec))
		inputs.Autoscaler = &options
	}
	return Digest(Meaning(&inputs))
}

// Meaning is a value as JSON without its empty parts, so that new fields in its type change nothing until they are used.
func Meaning(pointer any) any {
	tree, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(pointer) // it cannot fail: the values were decoded from JSON
	return withoutEmpties(tree)
}

// Digest is a short hash of a value's JSON.
func Digest(value any) string {
	text, _ := json.Marshal(value)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:10])
}

// withoutEmpties drops null values and empty objects and lists, at every depth.
func withoutEmpties(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if value[key] = withoutEmpties(item); value[key] == nil {
				delete(value, key)
			}
		}
		if len(value) == 0 {
			return nil
		}
	case []any:
		for i, item := range value {
			value[i] = withoutEmpties(item)
		}
		if len(value) == 0 {
			return nil
		}
	}
	return value
}
