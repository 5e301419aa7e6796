//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestAutoscalerWorksWhereItsNameIsTaken(t *testing.T) {
	l := newLab(t, nil)
	readSecrets := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}}
	l.Create(&rbacv1.Role{ObjectMeta: l.Meta("c"), Rules: []rbacv1.PolicyRule{readSecrets}})
	l.Create(&corev1.ServiceAccount{ObjectMeta: l.Meta("c")})

	l.CreateCluster(headRunsNoTasks, autoscaled(rayv1.AutoscalerV2))
	l.AwaitReady()
	assert.NotEqual(t, "c", l.Pods(head)[0].Spec.ServiceAccountName)
	l.scaleUpAndDown()
}
