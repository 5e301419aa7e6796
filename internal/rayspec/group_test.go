package rayspec

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func parse[T any](t *testing.T, text string) *T {
	parsed := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), parsed))
	return parsed
}

func parseSpec(t *testing.T, text string) *rayv1.RayClusterSpec {
	return parse[rayv1.RayClusterSpec](t, text)
}

func parseGroup(t *testing.T, text string) Group {
	return Workers(parseSpec(t, "workerGroupSpecs: ["+text+"]"))[0]
}

// headEnv is the part of a spec that sets one variable on the head.
func headEnv(name, value string) string {
	return "headGroupSpec: {template: {spec: {containers: [{env: [{name: " + name + ", value: '" + value + "'}]}]}}}"
}

func TestWantedPods(t *testing.T) {
	for group, want := range map[string]int{
		`{numOfHosts: 1}`:                                 0,
		`{numOfHosts: 4, replicas: 3}`:                    12,
		`{numOfHosts: 1, replicas: 1, minReplicas: 2}`:    2,
		`{numOfHosts: 1, replicas: 9, maxReplicas: 5}`:    5,
		`{numOfHosts: 1, minReplicas: 7, maxReplicas: 5}`: 5,
		`{numOfHosts: 1, replicas: -1, minReplicas: -2}`:  0,
		`{numOfHosts: 1, minReplicas: 2, suspend: true}`:  0,
	} {
		assert.Equal(t, want, parseGroup(t, group).WantedPods(), group)
	}
	assert.Equal(t, 1, Head(&rayv1.RayClusterSpec{}).WantedPods())
}

func TestTheLastVariableOfANameCounts(t *testing.T) {
	group := parseGroup(t, `{template: {spec: {containers: [{env: [{name: A, value: old}, {name: A, value: new}]}]}}}`)
	variable, found := group.Env("A")
	assert.True(t, found)
	assert.Equal(t, "new", variable.Value)

	_, found = parseGroup(t, `{}`).Env("A")
	assert.False(t, found)
}

func TestPort(t *testing.T) {
	for value, want := range map[string]int32{"7000": 7000, "": 6379, "0": 6379, "70000": 6379, "$PORT": 6379} {
		assert.Equal(t, want, Group{Template: &corev1.PodTemplateSpec{}, Params: map[string]string{"port": value}}.Port(GCSPort), value)
	}
}

func TestStartsRayItself(t *testing.T) {
	for command, want := range map[string]bool{
		`pip install ray`:               false,
		`ulimit -n 9; ray start --head`: true,
		`echo "before ray start"`:       false,
		`echo hello && ray start`:       true,
		`echo "ray start" | bash`:       true,
		`echo "$(ray start)"`:           true,
	} {
		group := parseGroup(t, `{template: {spec: {containers: [{command: [bash, -c]}]}}}`)
		group.RayContainer().Args = []string{command}
		assert.Equal(t, want, group.StartsRayItself(), command)
	}
}

func TestALimitStandsInForAMissingRequest(t *testing.T) {
	group := parseGroup(t, `{replicas: 3, numOfHosts: 1, template: {spec: {containers: [
  {resources: {requests: {cpu: 1}, limits: {cpu: 4, nvidia.com/gpu: 1}}},
  {resources: {limits: {cpu: 500m, nvidia.com/mig-1g.5gb: 2}}}]}}}`)
	total := corev1.ResourceList{}
	group.AddRequests(total)
	assert.Equal(t, "4500m", total.Cpu().String())
	assert.Equal(t, "9", new(GPUs(total)).String())
}
