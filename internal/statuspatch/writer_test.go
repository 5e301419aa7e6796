package statuspatch

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func podAt(version string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", Namespace: "ns", ResourceVersion: version}}
}

// answering is a client whose status patches all go to one function.
func answering(answer func(target client.Object, patch string) error) client.Client {
	return fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		SubResourcePatch: func(
			_ context.Context, _ client.Client, _ string, target client.Object, patch client.Patch,
			_ ...client.SubResourcePatchOption,
		) error {
			data, _ := patch.Data(target)
			return answer(target, string(data))
		},
	}).Build()
}

func TestAnObjectFromBeforeTheLastWriteIsStale(t *testing.T) {
	var w Writer
	assert.False(t, w.Stale(podAt("9")))

	c := answering(func(target client.Object, patch string) error {
		assert.JSONEq(t, `[
			{"op": "replace", "path": "/metadata/resourceVersion", "value": "9"},
			{"op": "add", "path": "/status", "value": {"phase": "Running"}}
		]`, patch)
		target.SetResourceVersion("10")
		return nil
	})
	written := podAt("9")
	require.NoError(t, w.Write(t.Context(), c, written, corev1.PodStatus{Phase: corev1.PodRunning}))
	assert.Equal(t, "10", written.ResourceVersion, "a second write can follow")
	assert.True(t, w.Stale(podAt("9")), "versions are compared as numbers")
	assert.False(t, w.Stale(podAt("10")))
	assert.False(t, w.Stale(podAt("11")))
	assert.False(t, w.Stale(podAt("opaque")), "a version that has no order must not stop the controller")

	w.Forget(client.ObjectKeyFromObject(podAt("9")))
	assert.False(t, w.Stale(podAt("9")))
}

func TestARefusedWriteMakesNothingStale(t *testing.T) {
	var w Writer
	c := answering(func(target client.Object, _ string) error {
		target.SetResourceVersion("10")
		return errors.New("refused")
	})
	require.EqualError(t, w.Write(t.Context(), c, podAt("9"), corev1.PodStatus{}), "refused")
	assert.False(t, w.Stale(podAt("9")))
}
