package desired

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"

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
	WorkerPorts int32                           `json:"workerPorts,omitempty"`
}

// Stamp is the annotations that record what a pod of the group is made from.
func (b Builder) Stamp(group rayspec.Group) map[string]string {
	hash, known := b.KnownHashes[group.Name]
	if !known {
		hash = b.SpecHash(group)
	}
	stamp := map[string]string{rayv1.AnnotationSpecHash: hash, rayv1.AnnotationHashVersion: HashVersion}
	if !group.IsHead() {
		stamp[rayv1.AnnotationNumOfHosts] = strconv.Itoa(group.Hosts())
	}
	if digest := b.EmptyFieldsDigest(group); digest != "" {
		stamp[rayv1.AnnotationEmptyFields] = digest
	}
	return stamp
}

// SpecHash changes when the group's pods would be built differently. It leaves out what Kueue edits
// (tolerations, scheduling gates), the cluster's metadata and the operator's own settings.
func (b Builder) SpecHash(group rayspec.Group) string {
	spec := &b.Cluster.Spec
	template := group.TemplateWithoutDrain()
	template.Spec.Tolerations = nil
	template.Spec.SchedulingGates = nil
	return Digest(Meaning(&podInputs{
		Template:    &template,
		Params:      group.Params,
		Resources:   group.Resources,
		Labels:      group.Labels,
		RayVersion:  spec.RayVersion,
		GCSPort:     b.gcsPortAsWritten(),
		HeadService: b.HeadServiceName(),
		Autoscaler:  autoscalerInputs(spec, group),
		Storage:     storageInputs(spec, group),
		History:     spec.HistoryServerOptions,
		PodFQDN:     spec.PodFQDN,
		Auth:        authInputs(spec),
		TLS:         tlsInputs(spec),
		Drain:       group.DrainSeconds(),
		WorkerPorts: rayspec.WorkerPortCount(spec),
	}))
}

func autoscalerInputs(spec *rayv1.RayClusterSpec, group rayspec.Group) *rayv1.AutoscalerOptions {
	if !rayspec.Autoscaling(spec) {
		return nil
	}
	var options rayv1.AutoscalerOptions
	if group.IsHead() {
		options = rayspec.AutoscalerOptions(spec)
		// Ray reads these two from the live object.
		options.IdleTimeoutSeconds = nil
		options.UpscalingMode = nil
	}
	options.Version = new(rayspec.FormerAutoscalerVersion(spec))
	return &options
}

func storageInputs(spec *rayv1.RayClusterSpec, group rayspec.Group) *rayv1.GcsFaultToleranceOptions {
	if spec.GcsFaultToleranceOptions == nil {
		return nil
	}
	if !group.IsHead() {
		// A worker knows only that there is some backend.
		return &rayv1.GcsFaultToleranceOptions{Backend: rayv1.GcsBackendRedis}
	}

	// What shapes only the clean-up Job or the claim is left out.
	options := spec.GcsFaultToleranceOptions.DeepCopy()
	options.CleanupResources = nil
	if volume := options.Storage; volume != nil {
		options.Storage = &rayv1.GcsStorage{ClaimName: volume.ClaimName, SubPath: volume.SubPath}
	}
	return options
}

func authInputs(spec *rayv1.RayClusterSpec) *rayv1.AuthOptions {
	if !rayspec.TokenAuth(spec) {
		return nil
	}
	options := spec.AuthOptions.DeepCopy()
	options.Mode = rayv1.AuthModeToken // spelling out the default changes no pod
	return options
}

func tlsInputs(spec *rayv1.RayClusterSpec) *rayv1.TLSOptions {
	if !rayspec.TLSEnabled(spec) {
		return nil
	}
	given := rayspec.TLSOptions(spec)
	options := &rayv1.TLSOptions{Enabled: given.Enabled, IssuerRef: given.IssuerRef}
	if given.Provider != rayv1.TLSProviderBuiltIn {
		options.Provider = given.Provider
	}
	return options
}

// Meaning is a value as JSON without its empty parts, so that a new field changes nothing until it is used.
// EmptyFields has the few of those parts that count.
func Meaning(pointer any) any {
	// The conversion cannot fail: the values were decoded from JSON.
	tree, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(pointer)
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
			value[key] = withoutEmpties(item)
			if value[key] == nil {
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
