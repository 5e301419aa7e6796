package quota

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func podWith(limits string) *corev1.Pod {
	container := corev1.Container{Resources: corev1.ResourceRequirements{Limits: parseResources(limits)}}
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
}

func quotaOf(hard, used string) []corev1.ResourceQuota {
	return []corev1.ResourceQuota{{
		ObjectMeta: metav1.ObjectMeta{Name: "team"},
		Status:     corev1.ResourceQuotaStatus{Hard: parseResources(hard), Used: parseResources(used)},
	}}
}

func usageOf(pods ...*corev1.Pod) corev1.ResourceList {
	total := corev1.ResourceList{}
	for _, pod := range pods {
		AddUsage(total, pod)
	}
	return total
}

func TestTwoPodsInPlaceOfTwo(t *testing.T) {
	for name, test := range map[string]struct {
		hard, used, old, next string
		want                  string
	}{
		"an exact fit":           {hard: "cpu=4", used: "cpu=2", old: "cpu=1", next: "cpu=2"},
		"a little too much":      {hard: "cpu=4", used: "cpu=2", old: "cpu=1", next: "cpu=2001m", want: "need 4002m of cpu"},
		"others use it too":      {hard: "cpu=4", used: "cpu=3", old: "cpu=1", next: "cpu=2", want: "room for 3"},
		"use is counted late":    {hard: "cpu=4", used: "cpu=0", old: "cpu=1", next: "cpu=3", want: "room for 4"},
		"others have overrun it": {hard: "cpu=4", used: "cpu=9", old: "cpu=1", next: "cpu=1", want: "room for 0"},
		"limits":                 {hard: "limits.memory=3Gi", used: "limits.memory=2Gi", old: "memory=1Gi", next: "memory=2Gi", want: "need 4Gi"},
		"GPUs":                   {hard: "requests.nvidia.com/gpu=1", next: "nvidia.com/gpu=1", want: "need 2"},
		"GPUs have no limits":    {hard: "limits.nvidia.com/gpu=0,nvidia.com/gpu=0", next: "nvidia.com/gpu=1"},
		"a full count of pods":   {hard: "pods=2,count/pods=2", used: "pods=2,count/pods=2"},
		"a lowered count":        {hard: "count/pods=1", used: "count/pods=2", want: "need 2 of count/pods"},
		"other objects":          {hard: "services=1", used: "services=5"},
	} {
		old := usageOf(podWith(test.old), podWith(test.old))
		err := Check(quotaOf(test.hard, test.used), old, []Demand{{Pod: podWith(test.next), Count: 2}})
		if test.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, test.want, name)
		}
	}
}

func TestAnEndedPodFreesNothing(t *testing.T) {
	ended := podWith("cpu=1")
	ended.Status.Phase = corev1.PodFailed
	err := Check(quotaOf("cpu=1", "cpu=1"), usageOf(ended), []Demand{{Pod: podWith("cpu=1"), Count: 1}})
	assert.ErrorContains(t, err, "room for 0")
}

func TestAQuotaWithAScopeCountsOnceItHasRefused(t *testing.T) {
	quotas := quotaOf("cpu=1", "cpu=0")
	quotas[0].Spec.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeTerminating}
	demand := Demand{Pod: podWith("cpu=2"), Count: 1}
	assert.NoError(t, Check(quotas, nil, []Demand{demand}))

	demand.Refusal = &Refusal{Quota: "team"}
	assert.ErrorContains(t, Check(quotas, nil, []Demand{demand}), "room for 1")
}

func TestARefusalStandsInForTheQuota(t *testing.T) {
	assert.Nil(t, RefusalIn(errors.New("failed quota: team: must specify cpu")))
	refusal := RefusalIn(errors.New(`pods "c" is forbidden: exceeded quota: team, ` +
		`requested: pods=1,requests.cpu=1500m, used: pods=2,requests.cpu=2, limited: pods=2,requests.cpu=2`))
	require.NotNil(t, refusal)

	// A LimitRange has given the pod the request that the refusal shows.
	demand := Demand{Pod: podWith(""), Count: 1, Refusal: refusal}
	old := []*corev1.Pod{podWith("cpu=1"), podWith("cpu=1")}
	assert.NoError(t, Check(nil, usageOf(old...), []Demand{demand}))
	assert.ErrorContains(t, Check(nil, usageOf(old[0]), []Demand{demand}), "need 1500m of requests.cpu")
}
