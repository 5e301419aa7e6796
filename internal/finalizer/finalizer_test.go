package finalizer

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestOnlyOurFinalizerIsWritten(t *testing.T) {
	c := fake.NewClientBuilder().WithObjects(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "a", Finalizers: []string{"theirs"}},
		Data:       map[string]string{"key": "value"},
	}).Build()
	read := func() *corev1.ConfigMap {
		stored := &corev1.ConfigMap{}
		require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: "a"}, stored))
		return stored
	}

	trimmed := &corev1.ConfigMap{ObjectMeta: read().ObjectMeta}
	require.NoError(t, Add(t.Context(), c, trimmed, "ours"))
	assert.Equal(t, []string{"theirs", "ours"}, read().Finalizers)
	assert.Equal(t, map[string]string{"key": "value"}, read().Data)
	assert.True(t, Has(read(), "ours"))

	err := Remove(t.Context(), c, trimmed, "ours")
	assert.True(t, apierrors.IsConflict(err), "the copy is from before the last write: %v", err)

	require.NoError(t, Remove(t.Context(), c, read(), "ours"))
	assert.Equal(t, []string{"theirs"}, read().Finalizers)
	assert.False(t, Has(read(), "ours"))
}
