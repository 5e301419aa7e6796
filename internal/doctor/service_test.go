package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func service(reason, message string) *rayv1.RayService {
	s := &rayv1.RayService{ObjectMeta: named("s")}
	s.Status.Reason = reason
	s.Status.Message = message
	s.Status.Conditions = []metav1.Condition{fails("Ready", "ZeroServeEndpoints", "")}
	return s
}

func TestServiceWithNothingWrong(t *testing.T) {
	for reason, want := range map[string]Health{
		"Serving":           Healthy,
		"Deploying":         Waiting,
		"ShiftingTraffic":   Waiting,
		"SuspendInProgress": Off,
		"SuspendComplete":   Off,
	} {
		report := with().examine(t, service(reason, ""))

		assert.Equal(t, want, report.Tree.Health, reason)
		assert.Empty(t, report.Findings, reason)
	}
}

func TestServiceThatDoesNotServe(t *testing.T) {
	const traceback = "app failed: Traceback (most recent call last):\nFile x\nModuleNotFoundError: nowhere"

	for want, s := range map[string]*rayv1.RayService{
		"ServeConfigRejected in RayService s: bad route": service("ServeConfigRejected", "bad route"),
		"ServeImportError in RayService s: app failed:  | File x | ModuleNotFoundError: nowhere": service(
			"ApplicationDeployFailed", traceback),
	} {
		assert.Equal(t, []string{want}, found(with().examine(t, s)))
	}
}

func TestServiceDoesNotRepeatItsClustersCause(t *testing.T) {
	s := service("ImagePullBackOff", "passed on")
	s.Status.PendingServiceStatus.RayClusterName = "c"

	report := with(cluster(fails("Ready", "ImagePullBackOff", "gone"))).examine(t, s)

	assert.Equal(t, []string{"ImagePull in RayCluster c: gone"}, found(report))
	assert.Equal(t, []string{
		"broken RayService s: ImagePullBackOff, 0 endpoints",
		"  broken RayCluster c: pending, ImagePullBackOff",
	}, tree(report.Tree)[:2])
}
