package caching

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

func TestOnlyOurOwnChildrenAreCached(t *testing.T) {
	options := Options([]string{"a"})
	assert.Equal(t, "app.kubernetes.io/created-by=kuberay-operator", options.DefaultLabelSelector.String())
	assert.Equal(t, map[string]cache.Config{"a": {}}, options.DefaultNamespaces)
	assert.Nil(t, Options(nil).DefaultNamespaces)
}

func TestBookkeepingIsNotCached(t *testing.T) {
	cached, err := Options(nil).DefaultTransform(&corev1.Service{ObjectMeta: metav1.ObjectMeta{
		Annotations:   map[string]string{corev1.LastAppliedConfigAnnotation: "{}", "mine": "x"},
		ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubectl"}},
	}})
	require.NoError(t, err)
	assert.Equal(t, metav1.ObjectMeta{Annotations: map[string]string{"mine": "x"}}, cached.(*corev1.Service).ObjectMeta)
}
