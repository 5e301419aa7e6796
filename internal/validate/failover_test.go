package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func tolerating(toleration corev1.Toleration) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.Template.Spec.Tolerations = []corev1.Toleration{toleration}
	}
}

func onRedis(namespace string) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		c.Spec.GcsFaultToleranceOptions = &rayv1.GcsFaultToleranceOptions{
			RedisAddress:             "redis:6379",
			ExternalStorageNamespace: namespace,
		}
	}
}

func TestFailoverRefusesWhatKeepsANewClusterFromTakingOver(t *testing.T) {
	for field, edit := range map[string]fixture.Edit{
		"headGroupSpec.template.spec.nodeName": func(c *rayv1.RayCluster) {
			c.Spec.HeadGroupSpec.Template.Spec.NodeName = "a"
		},
		"headGroupSpec.template.spec.tolerations[0]":        tolerating(corev1.Toleration{Operator: "Exists"}),
		"gcsFaultToleranceOptions.externalStorageNamespace": onRedis("fixed"),
		"workerGroupSpecs[0].template.spec.containers[0].lifecycle.preStop": func(c *rayv1.RayCluster) {
			fixture.WorkerContainer(c).Lifecycle = &corev1.Lifecycle{
				PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 1}},
			}
		},
	} {
		assert.Empty(t, Service(fixture.Service(fixture.OnCluster(edit)), config.Default()), field)
		faults := Service(fixture.Service(fixture.OnCluster(edit), fixture.Failover), config.Default())
		if assert.Len(t, faults, 1, field) {
			assert.Equal(t, "spec.rayClusterConfig."+field, faults[0].Field)
		}
	}

	fine := fixture.OnCluster(onRedis(""), tolerating(corev1.Toleration{Key: "nvidia.com/gpu", Operator: "Exists"}))
	service := fixture.Service(fine, fixture.Failover)
	assert.Empty(t, Service(service, config.Default()))

	service.Spec.Failover.WorkerDrainSeconds = new(int32(0))
	assert.Contains(t, Service(service, config.Default()).String(), "spec.failover.workerDrainSeconds")
}
