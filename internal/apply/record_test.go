package apply

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
)

func TestRecordFitsBesideLargeAnnotations(t *testing.T) {
	annotated := func(letter string) *corev1.Service {
		service := &corev1.Service{}
		service.Annotations = map[string]string{"large": strings.Repeat(letter, 200<<10)}
		_, record, err := ownFields(service)
		require.NoError(t, err)
		setRecord(service, record)
		return service
	}
	live := annotated("a")
	require.NoError(t, validation.ValidateAnnotationsSize(live.Annotations))
	assert.NotEqual(t, recordedFields(live), recordedFields(annotated("b")))

	// The record still tells which annotation is ours to remove.
	wanted, record, err := ownFields(&corev1.Service{})
	require.NoError(t, err)
	versions, err := compare(wanted, live)
	require.NoError(t, err)
	merged, err := versions.merged(live, record)
	require.NoError(t, err)
	assert.Nil(t, valueAt(merged, "metadata.annotations.large"))
}
