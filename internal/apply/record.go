package apply

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// ownFields gives the fields of an object that Apply keeps in step, and their record for AnnotationApplied.
func ownFields(object client.Object) (fields, string, error) {
	own, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, "", err
	}
	delete(own, "apiVersion")
	delete(own, "kind")
	delete(own, "status")
	maps.DeleteFunc(child(own, "metadata"), func(key string, _ any) bool {
		return key != "labels" && key != "annotations"
	})

	record, err := json.Marshal(own)
	if err == nil && !fitsBeside(object, record) {
		record, err = json.Marshal(abridged("", own))
	}
	return own, string(record), err
}

func fitsBeside(object client.Object, record []byte) bool {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[rayv1.AnnotationApplied] = string(record)
	return validation.ValidateAnnotationsSize(annotations) == nil
}

// abridged has a digest in place of each long value. A merge needs only the record's keys, and its ports.
func abridged(name string, value any) any {
	const longValue = 128
	if object, isMap := value.(fields); isMap {
		short := fields{}
		for key, member := range object {
			short[key] = abridged(join(name, key), member)
		}
		return short
	}

	text, _ := json.Marshal(value) // it was decoded from JSON
	if len(text) <= longValue || name == fieldPorts || name == fieldListeners {
		return value
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// setRecord gives the object annotations of its own, since its builder may share the map.
func setRecord(object client.Object, record string) {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[rayv1.AnnotationApplied] = record
	object.SetAnnotations(annotations)
}

// recordedFields gives what was last applied to an object. It is nil for one that is being adopted.
func recordedFields(object client.Object) fields {
	var applied fields
	_ = kjson.Unmarshal([]byte(object.GetAnnotations()[rayv1.AnnotationApplied]), &applied)
	return applied
}
