package integration

import (
	"errors"
	"net/http"
	"testing"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

func TestCronJobReportsARefusedDeletionAsSuch(t *testing.T) {
	h := newHarness(t)
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodDelete {
			return nil, errors.New("the request was lost")
		}
		return next.RoundTrip(request)
	})
	cron := &rayv1.RayCronJob{ObjectMeta: h.Meta("tick"), Spec: rayv1.RayCronJobSpec{
		Schedule:          "@every 1s",
		ConcurrencyPolicy: rayv1.ReplaceConcurrent,
		JobTemplate:       rayv1.RayJobSpec{Entrypoint: "true", ClusterSelector: map[string]string{rayv1.LabelCluster: "none"}},
	}}
	h.Create(cron)
	h.Create(desired.CronRun(cron, "earlier"))
	h.startOperator()
	h.AwaitEvent("FailedToDeleteRayJob")
}
