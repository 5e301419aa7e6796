//go:build e2e

// Package e2e tests the installed operator with real Ray pods. `make e2e` runs it inside the lab.
package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/driver"
)

const (
	head   = rayv1.NodeTypeHead
	worker = rayv1.NodeTypeWorker
	all    = ""
)

var admin client.Client

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	connection, err := config.GetConfigWithContext("lab")
	if err == nil {
		admin, err = driver.NewClient(connection)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "these tests run in the lab only; use 'make e2e':", err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// lab is a namespace in the lab. Its pods are gone before the next test starts, since Ray's start needs the CPU.
// For the same reason a test starts one head at a time: a head exits if its raylet is not up within 30 s.
type lab struct{ *driver.Driver }

func newLab(t *testing.T, labels map[string]string) lab {
	l := lab{driver.New(t, admin, 4*time.Minute, labels)}
	t.Cleanup(func() {
		if t.Failed() {
			for _, args := range []string{"get rayservices,rayjobs,rayclusters,pods -o wide", "events", "logs -l ray.io/cluster --all-containers --prefix --tail=25 --ignore-errors"} {
				out, _ := l.kubectl("", strings.Fields(args)...)
				t.Log(out)
			}
		}
		_, _ = l.kubectl("", "delete", "rayservices,raycronjobs,rayjobs,rayclusters", "--all")
		_, _ = l.kubectl("", "delete", "pods", "--all", "--grace-period=1")
		_, _ = l.kubectl("", "delete", "namespace", l.Namespace, "--wait=false")
	})
	return l
}

func (l lab) kubectl(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), l.Patience)
	defer cancel()
	command := exec.CommandContext(ctx, "kubectl", append([]string{"--namespace", l.Namespace}, args...)...)
	command.Stdin = strings.NewReader(stdin)
	out, err := command.CombinedOutput()
	return string(out), err
}

// exec runs a command in a pod's first container.
func (l lab) exec(pod corev1.Pod, stdin string, command ...string) (string, error) {
	return l.kubectl(stdin, append([]string{"exec", "-i", pod.Name, "-c", pod.Spec.Containers[0].Name, "--"}, command...)...)
}

// python runs a Ray driver in the head, and returns the words that it passed to result().
func (l lab) python(script string) []string {
	l.T.Helper()
	return l.pythonWith(l.T, script)
}

func (l lab) pythonWith(t require.TestingT, script string) []string {
	const prelude = "import os, socket, time, ray\nray.init()\ndef result(*words): print('\\nRESULT', *words, flush=True)\n"
	heads := l.Pods(head)
	require.Len(t, heads, 1)
	out, err := l.exec(heads[0], prelude+script, "python", "-")
	require.NoError(t, err, out)
	_, after, found := strings.Cut(out, "\nRESULT ")
	require.True(t, found, out)
	line, _, _ := strings.Cut(after, "\n")
	return strings.Fields(line)
}

// requireTaskOnWorker runs a task, which the head has no CPU for.
func (l lab) requireTaskOnWorker() {
	l.T.Helper()
	ranOn := l.python(`result(ray.get(ray.remote(lambda: os.environ["RAY_CLOUD_INSTANCE_ID"]).remote(), timeout=200))`)
	require.Subset(l.T, driver.Names(l.Pods(worker)), ranOn)
}

// headRunsNoTasks also lets killed pods go quickly.
func headRunsNoTasks(c *rayv1.RayCluster) {
	c.Spec.HeadGroupSpec.RayStartParams = map[string]string{"num-cpus": "0"}
	c.Spec.HeadGroupSpec.Template.Spec.TerminationGracePeriodSeconds = new(int64(2))
	c.Spec.WorkerGroupSpecs[0].Template.Spec.TerminationGracePeriodSeconds = new(int64(2))
}
