package caching

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestLargePodsAreListedInShortPages(t *testing.T) {
	cluster := fixture.Cluster()
	pod := desired.Builder{Cluster: cluster, Config: config.Default()}.Pod(rayspec.Head(&cluster.Spec), desired.Slot{})
	pod.Annotations["large"] = strings.Repeat("x", 200<<10)

	const total = 25
	var limits []int64
	list := func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
		assert.Empty(t, options.ResourceVersion)
		limits = append(limits, options.Limit)
		first, _ := strconv.Atoi(options.Continue)
		end := min(first+int(options.Limit), total)

		page := &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}}
		for range end - first {
			page.Items = append(page.Items, *pod)
		}
		if end < total {
			page.Continue = strconv.Itoa(end)
		}
		return page, nil
	}

	source := toolscache.ToListerWithContext(inTrimmedPages(&toolscache.ListWatch{ListWithContextFunc: list}))
	answer, err := source.ListWithContext(t.Context(), metav1.ListOptions{ResourceVersion: "0", Limit: 500})
	require.NoError(t, err)
	all := answer.(*corev1.PodList)
	assert.Equal(t, []int64{8, 10, 10}, limits)
	assert.Equal(t, metav1.ListMeta{ResourceVersion: "7"}, all.ListMeta)
	require.Len(t, all.Items, total)
	assert.NotContains(t, all.Items[0].Annotations, "large")
	assert.Equal(t, TrimPod(pod), TrimPod(&all.Items[0]), "the informer trims each pod again")
}
