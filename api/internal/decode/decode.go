// Package decode confines a decoding error to the one object that has it.
package decode

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Whole decodes an object, or says why it does not fit its type.
func Whole(data []byte, into any) error {
	if err := checkQuantities(data); err != nil {
		return err
	}
	return kjson.Unmarshal(data, into)
}

// Salvage decodes the parts of a damaged object that are still worth having.
func Salvage[Status any](data []byte, kind *metav1.TypeMeta, meta *metav1.ObjectMeta, status *Status) error {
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
	if err := Whole(parts.Status, &whole); err == nil {
		*status = whole
	}
	return nil
}

// EncodeWhole refuses a salvaged object, since writing it back would erase the stored spec.
func EncodeWhole(object any, decodeError string) ([]byte, error) {
	if decodeError != "" {
		return nil, fmt.Errorf("the object was not decoded whole: %s", decodeError)
	}
	return json.Marshal(object)
}
