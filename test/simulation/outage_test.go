package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestWorkGoesOnSoonAfterALongOutage(t *testing.T) {
	for name, c := range map[string]struct {
		create func(*run)
		await  func(*run)
	}{
		rayv1.KindRayCluster: {
			create: func(r *run) { r.CreateCluster() },
			await:  func(r *run) { r.AwaitReady() },
		},
		rayv1.KindRayJob: {
			create: func(r *run) { r.Create(fixture.Job(rayv1.HTTPMode, "true")) },
			await:  func(r *run) { r.AwaitRayStatus("j", "RUNNING") },
		},
		rayv1.KindRayService: {
			create: func(r *run) { r.Create(fixture.Service(version("1"))) },
			await:  func(r *run) { r.AwaitServing() },
		},
	} {
		play := func(r *run) func() {
			time.Sleep(time.Minute)
			r.outage.Store(true)
			c.create(r)
			time.Sleep(25 * time.Minute)

			r.outage.Store(false)
			ended := time.Now()
			c.await(r)
			assert.Less(r.T, time.Since(ended), 90*time.Second)
			return nil
		}
		keepsPromises(t, name, scenario{play: play}, weather{})
	}
}
