package rayspec

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/test/fixture"
)

func TestKnownPort(t *testing.T) {
	const unknown = 0
	for name, test := range map[string]struct {
		flag, command string
		declared      int32
		want          int32
	}{
		"default":                       {want: 8080},
		"flag":                          {flag: "9090", want: 9090},
		"quoted flag":                   {flag: "'9090'", want: 9090},
		"container port":                {declared: 9090, want: 9090},
		"flag against a container port": {flag: "9090", declared: 8080, want: 9090},
		"shell variable":                {flag: "$PORT", want: 9091},
		"shell variable in braces":      {flag: `"${PORT}"`, want: 9091},
		"the kubelet's variable":        {flag: "$(PORT)", want: 9091},
		"variable from elsewhere":       {flag: "$OTHER", want: unknown},
		"the same, declared":            {flag: "$OTHER", declared: 9092, want: 9092},
		"variable that is set anew":     {flag: "$PORT", command: "export PORT=1234", want: unknown},
		"arithmetic":                    {flag: "$((PORT + 1))", want: unknown},
		"random":                        {flag: "0", declared: 8080, want: unknown},
		"own command":                   {command: "ray start \\\n --metrics-export-port 9093 --block", want: 9093},
		"another program's flag":        {command: "ray start --block & other --metrics-export-port=1", want: 8080},
	} {
		cluster := fixture.Cluster(fixture.HeadFlag(MetricsPort.Param, test.flag))
		ray := fixture.HeadContainer(cluster)
		ray.Env = []corev1.EnvVar{{Name: "PORT", Value: "9091"}}
		ray.Args = []string{test.command}
		if test.declared != 0 {
			fixture.HeadPort("metrics", test.declared)(cluster)
		}

		number, known := Head(&cluster.Spec).KnownPort(MetricsPort)
		assert.Equal(t, test.want, number, name)
		assert.Equal(t, test.want != unknown, known, name)
	}
}

func TestWithServePorts(t *testing.T) {
	ports := ServePorts{HTTP: 9001}
	for config, want := range map[string]string{
		``:                                    ``,
		`{"a":12345678901234567890}`:          `{"a":12345678901234567890,"http_options":{"port":9001}}`,
		`{"http_options":null}`:               `{"http_options":{"port":9001}}`,
		`{"http_options":{"b":1,"port":1}}`:   `{"http_options":{"b":1,"port":9001}}`,
		`{"http_options": {"port": "9001"}}`:  `{"http_options": {"port": "9001"}}`,
		`{"http_options":"Serve refuses it"}`: `{"http_options":"Serve refuses it"}`,
	} {
		assert.Equal(t, want, WithServePorts(config, ports))
	}
	assert.Equal(t, `{"a": 1}`, WithServePorts(`{"a": 1}`, ServePorts{HTTP: 8000, GRPC: 9000}))
	assert.Equal(t, `{"grpc_options":{"port":9002}}`, WithServePorts(`{}`, ServePorts{HTTP: 8000, GRPC: 9002}))
}

func TestWithIPv6Host(t *testing.T) {
	assert.Equal(t, `{"http_options":{"host":"::"}}`, WithIPv6Host(`{}`))
	assert.Equal(t, `{"http_options":{"host":"::"}}`, WithIPv6Host(`{"http_options":{"host":"0.0.0.0"}}`))
	assert.Equal(t, `{"http_options":{"host":"::1"}}`, WithIPv6Host(`{"http_options":{"host":"::1"}}`))
}
