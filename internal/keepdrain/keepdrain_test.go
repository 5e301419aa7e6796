package keepdrain

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestErased(t *testing.T) {
	queued := fixture.Cluster(fixture.Drain(60))
	admitted := fixture.Cluster(fixture.Admitted)
	mended := fixture.Cluster(fixture.Admitted, fixture.Drain(60))
	bare := fixture.Cluster()
	namesake := fixture.Cluster(fixture.Admitted)
	namesake.UID = "another"
	lost := map[string]any{"/spec/workerGroupSpecs/0/drainTimeoutSeconds": int32(60)}

	for name, test := range map[string]struct {
		versions []*rayv1.RayCluster
		want     map[string]any
	}{
		"admitted":                       {versions: []*rayv1.RayCluster{queued, admitted}, want: lost},
		"evicted":                        {versions: []*rayv1.RayCluster{mended, bare}, want: lost},
		"admitted and evicted at once":   {versions: []*rayv1.RayCluster{queued, admitted, bare}, want: lost},
		"put back":                       {versions: []*rayv1.RayCluster{queued, admitted, mended}},
		"removed by its user":            {versions: []*rayv1.RayCluster{queued, bare, admitted}},
		"removed after the admission":    {versions: []*rayv1.RayCluster{queued, admitted, mended, admitted}},
		"another object of the name":     {versions: []*rayv1.RayCluster{queued, namesake}},
		"first seen after it was erased": {versions: []*rayv1.RayCluster{admitted}},
	} {
		var keeper Keeper
		last := len(test.versions) - 1
		for _, version := range test.versions[:last] {
			keeper.note(version)
		}
		assert.Equal(t, test.want, keeper.Erased(test.versions[last]), "%s, while the cache is ahead of the watch", name)

		keeper.note(test.versions[last])
		assert.Equal(t, test.want, keeper.Erased(test.versions[last]), name)
	}
}
