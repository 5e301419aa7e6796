package rayservice

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestFinalization(t *testing.T) {
	const ours = rayv1.FinalizerRayService
	running := &rayv1.RayCluster{ObjectMeta: metav1.ObjectMeta{Name: "running"}}
	going := &rayv1.RayCluster{ObjectMeta: metav1.ObjectMeta{Name: "going", DeletionTimestamp: new(metav1.NewTime(now))}}

	for name, test := range map[string]struct {
		finalizers []string
		clusters   []*rayv1.RayCluster
		want       finalization
	}{
		"each cluster is deleted once": {
			finalizers: []string{ours},
			clusters:   []*rayv1.RayCluster{running, going},
			want:       finalization{deleteClusters: []*rayv1.RayCluster{running}},
		},
		"the service waits for its clusters to go": {
			finalizers: []string{ours},
			clusters:   []*rayv1.RayCluster{going},
		},
		"the service goes after its last cluster": {
			finalizers: []string{ours},
			want:       finalization{removeFinalizer: true},
		},
		"orphaned clusters are kept": {
			finalizers: []string{metav1.FinalizerOrphanDependents, ours},
			clusters:   []*rayv1.RayCluster{running},
			want:       finalization{removeFinalizer: true},
		},
		"nothing is deleted once the finalizer is gone": {
			finalizers: []string{"example.com/other"},
			clusters:   []*rayv1.RayCluster{running},
		},
	} {
		service := &rayv1.RayService{ObjectMeta: metav1.ObjectMeta{Finalizers: test.finalizers}}
		assert.Equal(t, test.want, planFinalization(service, test.clusters), name)
	}
}
