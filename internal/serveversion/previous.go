// Package serveversion keeps, in an annotation of a RayService, the version that a rollback returns to.
package serveversion

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/packed"
)

// The errors of Previous and Remember.
var (
	ErrNone     = errors.New("no earlier version has served")
	ErrDamaged  = fmt.Errorf("the annotation %s cannot be read", rayv1.AnnotationPreviousVersion)
	ErrTooLarge = errors.New("the version that served does not fit in the service's annotations")
)

// Version is the part of a spec that deploys have changed since it served. It is a stored format, as is record.
// See docs/serving-code.md.
type Version struct {
	ServeConfigV2 string `json:"serveConfigV2"`
	// RayClusterConfig is nil if no deploy has changed the cluster, so that a rollback undoes nobody else's edit.
	RayClusterConfig *rayv1.RayClusterSpec `json:"rayClusterConfig,omitempty"`
}

// record is the annotation's value.
type record struct {
	// Uses names in plain text what the version needs of the stored code, which is otherwise deleted as unused.
	Uses []string `json:"uses"`
	// Spec is a packed Version.
	Spec string `json:"spec"`
}

// Previous reads the version that a service keeps.
func Previous(service *rayv1.RayService) (*Version, error) {
	text, found := service.Annotations[rayv1.AnnotationPreviousVersion]
	if !found {
		return nil, ErrNone
	}

	var stored record
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return nil, ErrDamaged
	}
	var version *Version
	if err := json.Unmarshal([]byte(packed.Unpack(stored.Spec)), &version); err != nil || version == nil {
		return nil, ErrDamaged
	}
	return version, nil
}

// Remember is for an edit that turns current into next. It has next keep the last version that has served.
// With ErrTooLarge next keeps none, since an older one would be the wrong one to return to.
func Remember(current, next *rayv1.RayService) error {
	changesCluster := !equality.Semantic.DeepEqual(current.Spec.RayClusterConfig, next.Spec.RayClusterConfig)
	if !changesCluster && current.Spec.ServeConfigV2 == next.Spec.ServeConfigV2 {
		return nil
	}

	version, _ := Previous(current) // without one, only the current version can be kept
	if HasServed(current) {
		version = &Version{ServeConfigV2: current.Spec.ServeConfigV2}
	}
	if version == nil {
		return nil
	}
	if changesCluster && version.RayClusterConfig == nil {
		version.RayClusterConfig = &current.Spec.RayClusterConfig
	}

	metav1.SetMetaDataAnnotation(&next.ObjectMeta, rayv1.AnnotationPreviousVersion, version.annotation())
	if validation.ValidateAnnotationsSize(next.Annotations) != nil {
		delete(next.Annotations, rayv1.AnnotationPreviousVersion)
		return ErrTooLarge
	}
	return nil
}

// RestoreIn edits a spec back to the version.
func (v *Version) RestoreIn(spec *rayv1.RayServiceSpec) {
	spec.ServeConfigV2 = v.ServeConfigV2
	if v.RayClusterConfig == nil {
		return
	}
	suspend := spec.RayClusterConfig.Suspend // that is for a queue to decide
	spec.RayClusterConfig = *v.RayClusterConfig.DeepCopy()
	spec.RayClusterConfig.Suspend = suspend
}

// Keys are those of the stored packages and env Secrets that the version names.
func (v *Version) Keys() []string { return codestore.KeysIn(v.text()) }

func (v *Version) text() string {
	text, _ := json.Marshal(v) // the spec was decoded from JSON
	return string(text)
}

func (v *Version) annotation() string {
	stored := record{Uses: []string{}, Spec: packed.Pack(v.text())}
	for _, ref := range codestore.RefsIn(v.text()) {
		stored.Uses = append(stored.Uses, ref.URI())
	}
	for _, key := range v.Keys() {
		if codestore.IsEnvName(key) {
			stored.Uses = append(stored.Uses, key)
		}
	}
	text, _ := json.Marshal(stored) // strings cannot fail
	return string(text)
}
