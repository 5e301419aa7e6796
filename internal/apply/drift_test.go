package apply

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func selecting(key string) edit { return func(s *corev1.Service) { s.Spec.Selector[key] = "x" } }

func withMetricsPort(s *corev1.Service) {
	s.Spec.Ports = append(s.Spec.Ports, corev1.ServicePort{Name: "metrics", Port: 8080})
}

func TestDriftAtAdoption(t *testing.T) {
	ports := []string{"spec.ports"}
	for name, test := range map[string]struct {
		found edit
		want  []string
	}{
		"another address":             {found: address("127.0.0.9")},
		"a further port":              {found: withMetricsPort},
		"an allocated node port":      {found: func(s *corev1.Service) { s.Spec.Ports[0].NodePort = 30000 }},
		"KubeRay's narrower selector": {found: selecting(rayv1.LabelIdentifier)},
		"another created-by":          {found: labelled(rayv1.LabelCreatedBy, "me")},
		"a user's selector":           {found: selecting("mine"), want: []string{"spec.selector"}},
		"another label value":         {found: labelled("a.b/c", "mine"), want: []string{"metadata.labels.a.b/c"}},
		"a moved port":                {found: onPort(81), want: ports},
		"a renamed port":              {found: func(s *corev1.Service) { s.Spec.Ports[0].Name = "mine" }, want: ports},
		"a redirected port": {
			found: func(s *corev1.Service) { s.Spec.Ports[0].TargetPort = intstr.FromInt32(81) },
			want:  ports,
		},
		"turned outwards": {found: ofType(corev1.ServiceTypeNodePort), want: []string{"spec.ports", "spec.type"}},
	} {
		t.Run(name, func(t *testing.T) {
			wanted := service(labelled("a.b/c", "ours"), labelled(rayv1.LabelCreatedBy, rayv1.CreatedBy))
			assert.Equal(t, test.want, DriftAtAdoption(wanted, service(test.found)))
		})
	}
}

func TestDriftStaysUntilTheSpecChangesThatField(t *testing.T) {
	s := newServer(t, service(onPort(81)))
	assert.True(t, LeftBehind(s.stored()))

	assert.Equal(t, Update, s.apply())
	assert.False(t, LeftBehind(s.stored()))
	assert.Equal(t, Unchanged, s.apply())

	s.apply(labelled("unrelated", "edit"))
	assert.EqualValues(t, 81, s.stored().Spec.Ports[0].Port)
	assert.Equal(t, []string{
		"Service svc differs from the spec in spec.ports: edit that part of the spec, " +
			"or remove the object's annotation " + rayv1.AnnotationDrift,
	}, DescribeDrift(s.stored()))

	s.apply(onPort(82))
	assert.EqualValues(t, 82, s.stored().Spec.Ports[0].Port)
	assert.Empty(t, DescribeDrift(s.stored()))
}

func TestRemovingTheAnnotationEndsTheDrift(t *testing.T) {
	s := newServer(t, service(onPort(81)))
	s.apply()
	s.editByHand(func(s *corev1.Service) { delete(s.Annotations, rayv1.AnnotationDrift) })

	s.apply()
	assert.EqualValues(t, 80, s.stored().Spec.Ports[0].Port)
}

func TestAnAdoptedServiceKeepsItsAddress(t *testing.T) {
	s := newServer(t, service(address("127.0.0.9")))
	s.apply(address("None"))
	s.apply(address("None"))
	assert.Equal(t, "127.0.0.9", s.stored().Spec.ClusterIP)
}

func TestAServiceThatWasTurnedOutwardsGetsNoMorePorts(t *testing.T) {
	s := newServer(t, service(ofType(corev1.ServiceTypeLoadBalancer)))
	s.apply(withMetricsPort)
	s.apply(withMetricsPort)
	assert.Equal(t, corev1.ServiceTypeLoadBalancer, s.stored().Spec.Type)
	assert.Len(t, s.stored().Spec.Ports, 1)
}

func TestAnAdoptedRoleKeepsItsRulesWithoutAReport(t *testing.T) {
	role := func(verbs ...string) *rbacv1.Role {
		return &rbacv1.Role{ObjectMeta: service().ObjectMeta, Rules: []rbacv1.PolicyRule{{Verbs: verbs}}}
	}
	s := newServer(t, role("get", "watch"))

	adopted, _, err := s.Apply(t.Context(), role("get"))
	require.NoError(t, err)
	assert.Equal(t, []string{"get", "watch"}, adopted.(*rbacv1.Role).Rules[0].Verbs)
	assert.Empty(t, Drift(adopted))
}
