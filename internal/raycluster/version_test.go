package raycluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

func TestOnlyTheNewHeadOfAJobOrAPoolIsWarmedUp(t *testing.T) {
	for _, test := range []struct {
		owner    string
		readyFor time.Duration
		want     bool
	}{
		{rayv1.KindRayJob, time.Second, true},
		{poolv1.KindRayClusterPool, time.Second, true},
		{rayv1.KindRayService, time.Second, false},
		{rayv1.KindRayJob, time.Hour, false},
	} {
		s := &snapshot{now: time.Now(), cluster: &rayv1.RayCluster{}}
		s.cluster.OwnerReferences = []metav1.OwnerReference{{Kind: test.owner, Controller: new(true)}}
		head := &corev1.Pod{}
		head.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(s.now.Add(-test.readyFor))},
		}

		assert.Equal(t, test.want, s.awaitsFirstJob(head), test)
	}
}
