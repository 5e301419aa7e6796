// Package computetemplate has the named sizes of pod that both versions of the API use. Each is stored as a ConfigMap.
package computetemplate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// NameKey is the label of a template's ConfigMap, and the annotation of a pod that has its size.
	NameKey = "ray.io/compute-template"
	// DefaultAccelerator is the resource that a count of GPUs stands for, unless another is named.
	DefaultAccelerator = "nvidia.com/gpu"

	typeLabel    = "ray.io/config-type"
	templateType = "compute-template"

	defaultMemoryUnit = "Gi"
)

var (
	// Selector picks the templates from among ConfigMaps.
	Selector = client.MatchingLabels{typeLabel: templateType}
	// MemoryUnits are those that a template may have.
	MemoryUnits = []string{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "k", "M", "G", "T", "P", "E"}
)

// Template is a named size of pod.
type Template struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	CPU       uint32 `json:"cpu"`
	// Memory is in MemoryUnit.
	Memory            uint32              `json:"memory"`
	MemoryUnit        string              `json:"memoryUnit,omitempty"`
	GPU               uint32              `json:"gpu,omitempty"`
	GPUAccelerator    string              `json:"gpuAccelerator,omitempty"`
	ExtendedResources map[string]uint32   `json:"extendedResources,omitempty"`
	Tolerations       []corev1.Toleration `json:"tolerations,omitempty"`
}

// Unit is the unit of Memory, with its default.
func (t *Template) Unit() string { return cmp.Or(t.MemoryUnit, defaultMemoryUnit) }

// Resources gives the template's quantities, by the name of each resource.
func (t *Template) Resources() map[string]string {
	quantities := map[string]string{
		"cpu":    fmt.Sprint(t.CPU),
		"memory": fmt.Sprint(t.Memory) + t.Unit(),
	}
	if t.GPU > 0 {
		quantities[cmp.Or(t.GPUAccelerator, DefaultAccelerator)] = fmt.Sprint(t.GPU)
	}
	for name, count := range t.ExtendedResources {
		quantities[name] = fmt.Sprint(count)
	}
	return quantities
}

// ConfigMap is how the template is stored.
func (t *Template) ConfigMap() *corev1.ConfigMap {
	extended, _ := json.Marshal(t.ExtendedResources)
	data := map[string]string{
		"name":               t.Name,
		"namespace":          t.Namespace,
		"cpu":                fmt.Sprint(t.CPU),
		"memory":             fmt.Sprint(t.Memory),
		"memory_unit":        t.Unit(),
		"gpu":                fmt.Sprint(t.GPU),
		"gpu_accelerator":    t.GPUAccelerator,
		"extended_resources": string(extended),
	}
	if len(t.Tolerations) > 0 {
		text, _ := json.Marshal(t.Tolerations)
		data["tolerations"] = string(text)
	}

	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:      t.Name,
			Namespace: t.Namespace,
			Labels:    map[string]string{typeLabel: templateType, NameKey: t.Name},
		},
		Data: data,
	}
}

// In reads a stored template. With an error it still gives the fields that could be read.
func In(stored *corev1.ConfigMap) (*Template, error) {
	t := &Template{
		Name:           stored.Name,
		Namespace:      stored.Namespace,
		MemoryUnit:     stored.Data["memory_unit"],
		GPUAccelerator: stored.Data["gpu_accelerator"],
	}
	jsonFields := map[string]any{
		"cpu":                &t.CPU,
		"memory":             &t.Memory,
		"gpu":                &t.GPU,
		"extended_resources": &t.ExtendedResources,
		"tolerations":        &t.Tolerations,
	}

	damagedKey := ""
	for _, key := range slices.Sorted(maps.Keys(jsonFields)) {
		text := stored.Data[key]
		if text != "" && json.Unmarshal([]byte(text), jsonFields[key]) != nil {
			damagedKey = key
		}
	}
	if !slices.Contains(MemoryUnits, t.Unit()) {
		damagedKey = "memory_unit"
	}

	if damagedKey != "" {
		return t, apierrors.NewBadRequest(fmt.Sprintf(
			"the key %s of ConfigMap %s cannot be read: delete the compute template, and create it again", damagedKey, stored.Name))
	}
	return t, nil
}

// Stored gets a template's ConfigMap. Any other ConfigMap counts as not found.
func Stored(ctx context.Context, server client.Reader, key client.ObjectKey) (*corev1.ConfigMap, error) {
	stored := &corev1.ConfigMap{}
	err := server.Get(ctx, key, stored)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if apierrors.IsNotFound(err) || stored.Labels[typeLabel] != templateType {
		return nil, apierrors.NewNotFound(corev1.Resource("compute_templates"), key.Name)
	}
	return stored, nil
}

// Get reads a template.
func Get(ctx context.Context, server client.Reader, key client.ObjectKey) (*Template, error) {
	stored, err := Stored(ctx, server, key)
	if err != nil {
		return nil, err
	}
	return In(stored)
}
