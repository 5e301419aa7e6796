package v1

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// v1alpha1 has no schema, so a stored object can hold anything. A decoding error would fail the whole
// list or watch that carries it; these methods confine it to the object's DecodeError.

func unmarshalWhole(data []byte, into any) error {
	if err := checkQuantities(data); err != nil {
		return err
	}
	return kjson.Unmarshal(data, into)
}

// salvage decodes the parts of a damaged object that are still worth having.
func salvage[Status any](data []byte, kind *metav1.TypeMeta, meta *metav1.ObjectMeta, status *Status) error {
	var parts struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Status          json.RawMessage   `json:"status"`
	}
	if err := kjson.Unmarshal(data, &parts); err != nil {
		return err
	}
	*kind = parts.TypeMeta
	*meta = parts.Metadata

	// The status is kept only if all of it can be read.
	var whole Status
	if err := unmarshalWhole(parts.Status, &whole); err == nil {
		*status = whole
	}
	return nil
}

// marshalWhole refuses a salvaged object, since writing it back would erase the stored spec.
func marshalWhole(object any, decodeError string) ([]byte, error) {
	if decodeError != "" {
		return nil, fmt.Errorf("the object was not decoded whole: %s", decodeError)
	}
	return json.Marshal(object)
}

// UnmarshalJSON sets DecodeError, and does not fail, when the spec or status does not fit.
func (in *RayCluster) UnmarshalJSON(data []byte) error {
	type plain RayCluster
	in.DecodeError = ""
	if err := unmarshalWhole(data, (*plain)(in)); err != nil {
		*in = RayCluster{DecodeError: err.Error()}
		return salvage(data, &in.TypeMeta, &in.ObjectMeta, &in.Status)
	}
	return nil
}

// MarshalJSON fails if DecodeError is set.
func (in *RayCluster) MarshalJSON() ([]byte, error) {
	type plain RayCluster
	return marshalWhole((*plain)(in), in.DecodeError)
}

// UnmarshalJSON sets DecodeError, and does not fail, when the spec or status does not fit.
func (in *RayJob) UnmarshalJSON(data []byte) error {
	type plain RayJob
	in.DecodeError = ""
	if err := unmarshalWhole(data, (*plain)(in)); err != nil {
		*in = RayJob{DecodeError: err.Error()}
		return salvage(data, &in.TypeMeta, &in.ObjectMeta, &in.Status)
	}
	return nil
}

// MarshalJSON fails if DecodeError is set.
func (in *RayJob) MarshalJSON() ([]byte, error) {
	type plain RayJob
	return marshalWhole((*plain)(in), in.DecodeError)
}

// UnmarshalJSON sets DecodeError, and does not fail, when the spec or status does not fit.
func (in *RayService) UnmarshalJSON(data []byte) error {
	type plain RayService
	in.DecodeError = ""
	if err := unmarshalWhole(data, (*plain)(in)); err != nil {
		*in = RayService{DecodeError: err.Error()}
		return salvage(data, &in.TypeMeta, &in.ObjectMeta, &in.Status)
	}
	return nil
}

// MarshalJSON fails if DecodeError is set.
func (in *RayService) MarshalJSON() ([]byte, error) {
	type plain RayService
	return marshalWhole((*plain)(in), in.DecodeError)
}

// UnmarshalJSON sets DecodeError, and does not fail, when the spec or status does not fit.
func (in *RayCronJob) UnmarshalJSON(data []byte) error {
	type plain RayCronJob
	in.DecodeError = ""
	if err := unmarshalWhole(data, (*plain)(in)); err != nil {
		*in = RayCronJob{DecodeError: err.Error()}
		return salvage(data, &in.TypeMeta, &in.ObjectMeta, &in.Status)
	}
	return nil
}

// MarshalJSON fails if DecodeError is set.
func (in *RayCronJob) MarshalJSON() ([]byte, error) {
	type plain RayCronJob
	return marshalWhole((*plain)(in), in.DecodeError)
}
