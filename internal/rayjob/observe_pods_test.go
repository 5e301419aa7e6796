package rayjob

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fakeclient "sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestLabelDoesNotMakeAPodTheSubmitters(t *testing.T) {
	submitter := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "j", UID: "submitter"}}
	labelled := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "ns",
		Name:      "labelled",
		Labels:    map[string]string{batchv1.ControllerUidLabel: "submitter"},
	}}
	owned := labelled.DeepCopy()
	owned.Name = "owned"
	owned.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(submitter, batchv1.SchemeGroupVersion.WithKind("Job"))}

	r := &reconciler{}
	r.Live = fakeclient.NewClientBuilder().WithObjects(labelled, owned).Build()
	pods := r.listPods(t.Context(), submitter)
	require.Len(t, pods.Items, 1)
	assert.Equal(t, "owned", pods.Items[0].Name)
}
