package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestService(t *testing.T) {
	text := func(text string) fixture.ServiceEdit {
		return func(s *rayv1.RayService) { s.Spec.ServeConfigV2 = text }
	}
	timeout := func(value string) fixture.ServiceEdit {
		return func(s *rayv1.RayService) {
			s.Annotations = map[string]string{rayv1.AnnotationInitializingTimeout: value}
		}
	}
	for i, edit := range []fixture.ServiceEdit{
		text(""), text("\ufeffapplications:\r\n- import_path: a:b\r\n"), text(`{"applications": []}`), timeout("30"), timeout("30m"),
		fixture.Incremental(0, 0), fixture.OnCluster(fixture.Recreate),
	} {
		assert.Empty(t, Service(fixture.Service(edit), config.Default()), i)
	}
	for words, edit := range map[string]fixture.ServiceEdit{
		"spec.serveConfigV2: is not a YAML mapping":                    text("hunter2"),
		"spec.serveConfigV2: is not valid YAML, at or near its line 2": text("a: 1\nb: hunter2: c"),
		"ray.io/initializing-timeout":                                  timeout("-1"),
		"spec.upgradeStrategy.type":                                    fixture.Strategy("Rolling"),
		"clusterUpgradeOptions: is missing":                            fixture.Strategy(rayv1.ServiceUpgradeIncremental),
		"stepSizePercent":                                              fixture.Incremental(10, 20),
		"spec.rayClusterConfig.headGroupSpec.headService.metadata.name": fixture.OnCluster(func(c *rayv1.RayCluster) {
			c.Spec.HeadGroupSpec.HeadService = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "mine"}}
		}),
	} {
		faults := Service(fixture.Service(edit), config.Default()).String()
		assert.Contains(t, faults, words)
		assert.NotContains(t, faults, "hunter2")
	}
}
