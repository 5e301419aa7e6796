package desired

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

type texts = map[string]string

// runContainer runs a container's command in real bash, with a `ray` that prints its arguments.
func runContainer(t *testing.T, container corev1.Container) []string {
	command := exec.Command(container.Command[0], append(container.Command[1:], container.Args...)...)
	programs := t.TempDir()
	writeProgram(t, programs+"/ray", "#!/bin/sh\n"+`printf '%s\n' "$@"`)
	command.Env = []string{"PATH=" + programs + ":/usr/bin:/bin", "MINE=expanded"}
	out, err := command.Output()
	require.NoError(t, err, container.Args)
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestDefaultCommands(t *testing.T) {
	const head = "ulimit -n ${RAY_START_ULIMIT_OPEN_FILES:-65536}; ray start --head --block" +
		" --dashboard-agent-listen-port=52365 --dashboard-host=0.0.0.0 --memory=4294967296" +
		" --metrics-export-port=8080 --no-monitor --num-cpus=2"
	const worker = "ray start --address=c-head-svc.ns.svc.cluster.local:6379 --block" +
		" --dashboard-agent-listen-port=52365 --memory=2147483648 --metrics-export-port=8080 --num-cpus=1"

	b := builder(fixture.Autoscaler(""))
	assert.Equal(t, []string{head}, headPod(b).Spec.Containers[0].Args)
	assert.Equal(t, worker, envOf(workerPod(b).Spec.Containers[0])["KUBERAY_GEN_RAY_START_CMD"])
}

func TestFlagsAsRayReceivesThem(t *testing.T) {
	for name, test := range map[string]struct {
		params, resources, labels, limits texts
		want, absent                      []string
	}{
		"booleans": {
			params: texts{"a": "True", "b": "false", "include-dashboard": "false", "block": "false"},
			want:   []string{"--a", "--include-dashboard=false", "--block"},
			absent: []string{"--b", "--b=false"},
		},
		"variables expand": {
			params: texts{"a": "$MINE"},
			want:   []string{"--a=expanded"},
		},
		"own values kept": {
			params: texts{"num-cpus": "0", "address": "x:1"},
			want:   []string{"--num-cpus=0", "--address=x:1"},
		},
		"bare JSON": {
			params: texts{"a": `{"it's": "$MINE; x"}`, "b": `[1, 2]`},
			want:   []string{`--a={"it's": "$MINE; x"}`, "--b=[1, 2]"},
		},
		"single-quoted JSON": {
			params: texts{"resources": `'{"A": 1}'`},
			want:   []string{`--resources={"A": 1}`},
		},
		"double-quoted JSON": {
			params: texts{"resources": `"{\"A\": 1}"`},
			want:   []string{`--resources={"A": 1}`},
		},
		"CPU rounds up": {
			limits: texts{"cpu": "1100m"},
			want:   []string{"--num-cpus=2"},
		},
		"request stands in": {
			limits: texts{"cpu": "0", "memory": "0"},
			want:   []string{"--num-cpus=1"},
			absent: []string{"--memory=0"},
		},
		"GPUs add up": {
			limits: texts{"nvidia.com/gpu": "1", "nvidia.com/mig-1g.5gb": "2"},
			want:   []string{"--num-gpus=3"},
		},
		"first accelerator": {
			limits: texts{"google.com/tpu": "4", "aws.amazon.com/neuroncore": "2"},
			want:   []string{`--resources={"neuron_cores":2}`},
		},
		"accelerator merged": {
			params: texts{"resources": `"{\"A\": 1}"`},
			limits: texts{"google.com/tpu": "4"},
			want:   []string{`--resources={"A":1,"TPU":4}`},
		},
		"accelerator named": {
			params: texts{"resources": `'{"TPU": 1}'`},
			limits: texts{"google.com/tpu": "4"},
			want:   []string{`--resources={"TPU": 1}`},
		},
		"unreadable is kept": {
			params: texts{"resources": "$MINE"},
			limits: texts{"google.com/tpu": "4"},
			want:   []string{"--resources=expanded"},
		},
		"group resources": {
			resources: texts{"cpu": "2.5", "GPU": "1", "Memory": "1Ki", "a'; b": "300m"},
			want:      []string{"--num-cpus=3", "--num-gpus=1", "--memory=1024", `--resources={"a'; b":0.3}`},
		},
		"group labels": {
			labels: texts{"b": "2", "a": "1"},
			want:   []string{"--labels=a=1,b=2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			flags := runContainer(t, workerPod(builder(func(c *rayv1.RayCluster) {
				group := fixture.Workers(c)
				group.RayStartParams = test.params
				group.Resources = test.resources
				group.Labels = test.labels
				for name, amount := range test.limits {
					fixture.WorkerContainer(c).Resources.Limits[corev1.ResourceName(name)] = resource.MustParse(amount)
				}
			})).Spec.Containers[0])
			assert.Subset(t, flags, test.want)
			for _, flag := range test.absent {
				assert.NotContains(t, flags, flag)
			}
		})
	}
}

func TestUsersCommandRunsBeforeRay(t *testing.T) {
	for name, test := range map[string]struct{ command, args, want []string }{
		"words are joined": {
			command: []string{"echo a;"},
			args:    []string{"echo", "b"},
			want:    []string{"a", "b", "start"},
		},
		"sh -c stays whole": {
			command: []string{"sh", "-c"},
			args:    []string{"echo 'a  b'"},
			want:    []string{"a  b", "start"},
		},
		"already quoted": {
			command: []string{"/bin/bash", "-c", "--"},
			args:    []string{"'echo a'"},
			want:    []string{"a", "start"},
		},
		"YAML block": {
			args: []string{"echo a\necho b;\n"},
			want: []string{"a", "b", "start"},
		},
		"failure is ignored": {
			command: []string{"false"},
			want:    []string{"start"},
		},
		"echo of 'ray start'": {
			command: []string{`echo "before ray start"`},
			want:    []string{"before ray start", "start"},
		},
	} {
		container := workerPod(builder(func(c *rayv1.RayCluster) {
			fixture.WorkerContainer(c).Command = test.command
			fixture.WorkerContainer(c).Args = test.args
		})).Spec.Containers[0]
		assert.Equal(t, test.want, runContainer(t, container)[:len(test.want)], name)
	}
}

func TestUsersCommandIsKept(t *testing.T) {
	overwrite := texts{rayv1.AnnotationOverwriteCommand: "TRUE"}
	for name, test := range map[string]struct {
		command           string
		cluster, template texts
	}{
		"own ray start":       {command: "echo go && ray start --block"},
		"piped ray start":     {command: "echo ray start --block | bash"},
		"cluster annotation":  {command: "mine", cluster: overwrite},
		"template annotation": {command: "mine", template: overwrite},
	} {
		container := workerPod(builder(func(c *rayv1.RayCluster) {
			c.Annotations = test.cluster
			fixture.Workers(c).Template.Annotations = test.template
			fixture.WorkerContainer(c).Args = []string{test.command}
		})).Spec.Containers[0]
		assert.Empty(t, container.Command, name)
		assert.Equal(t, []string{test.command}, container.Args, name)
		assert.Contains(t, envOf(container), "KUBERAY_GEN_RAY_START_CMD", name)
	}
}
