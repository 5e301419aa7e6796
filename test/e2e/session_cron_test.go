//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// onLaptop runs shell lines and then Python outside any pod, with the Ray from which the lab's image was made.
func (m member) onLaptop(shellLines, script string) (string, error) {
	labFiles := cmp.Or(os.Getenv("LAB"), "/var/tmp/heliostat-lab")
	python := filepath.Join(labFiles, "rayfs/home/ray/anaconda3/bin/python")
	ctx, cancel := context.WithTimeout(m.T.Context(), 2*time.Minute)
	defer cancel()

	command := exec.CommandContext(ctx, "bash", "-c", shellLines+"\n"+`exec "$0" -B -c "$1"`, python, script)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.home}
	command.Dir = m.home
	out, err := command.CombinedOutput()
	m.T.Logf("$ %s\n>>> %s\n%s", shellLines, script, out)
	return string(out), err
}

// usesRayClient connects with nothing but what a session prints.
func (m member) usesRayClient() {
	_, says := m.background(m.arguments("session c")...)
	m.T.Log(says(`(?s).*ray\.init.*`)[0])
	export := says(`(?m)^  (export .*)$`)[1]
	task := says(`(?m)^  (import ray.*)$`)[1] + "\nprint('square:', ray.get(ray.remote(lambda n: n * n).remote(7)))"
	assert.Regexp(m.T, `Connect with Python 3\.\d+ and Ray 2\.`, says(`Connect with.*`)[0])

	out, err := m.onLaptop(export, task)
	assert.NoError(m.T, err)
	assert.Contains(m.T, out, "square: 49")

	address := says(`ray://(127\S+)"`)[1]
	out, err = m.onLaptop("", fmt.Sprintf(pingWithoutToken, address))
	assert.Error(m.T, err)
	assert.Contains(m.T, out, "StatusCode.UNAUTHENTICATED")
}

// pingWithoutToken is the first call of Ray's client, which itself would try for a long time and report a timeout.
const pingWithoutToken = `import grpc
from ray.core.generated import ray_client_pb2 as messages, ray_client_pb2_grpc as services
server = services.RayletDriverStub(grpc.insecure_channel(%q))
server.ClusterInfo(messages.ClusterInfoRequest(type=messages.ClusterInfoType.PING), timeout=30)`

func secureHeadOnly(c *rayv1.RayCluster) {
	fixture.TLS(c)
	fixture.Token(c)
	c.Spec.WorkerGroupSpecs = nil
}

func TestSessionAndCronRunOnASecureCluster(t *testing.T) {
	alice := onboardTeam(t, "{}")
	alice.CreateCluster(secureHeadOnly)
	alice.AwaitReady()
	alice.usesRayClient()

	cron := &rayv1.RayCronJob{ObjectMeta: alice.Meta("nightly"), Spec: rayv1.RayCronJobSpec{
		Schedule:                   "0 3 1 7 *",
		Suspend:                    true,
		ConcurrencyPolicy:          rayv1.ForbidConcurrent,
		SuccessfulJobsHistoryLimit: new(int32(0)),
		JobTemplate: rayv1.RayJobSpec{
			SubmissionMode:  rayv1.HTTPMode,
			Entrypoint:      "sleep 5; echo report-$((6*7))",
			ClusterSelector: map[string]string{rayv1.LabelCluster: "c"},
		},
	}}
	alice.Create(cron)
	assert.Contains(t, alice.runsRay(0, "cronjob run nightly"), "report-42\n")
	job := regexp.MustCompile(`nightly-run-\w+`).FindString(alice.runsRay(0, "cronjob run nightly --no-wait"))
	assert.Contains(t, alice.runsRay(1, "cronjob run nightly --no-wait"), "concurrencyPolicy is Forbid")
	assert.Equal(t, alice.name, alice.runsKubectl("get rayjob "+job+" "+ownerPath))
	alice.runsKubectl("wait --for=delete --timeout=2m rayjob/" + job)
	assert.Regexp(t, `Succeeded .* `+job, alice.runsRay(0, "get cronjob -o wide"))
	assert.NoError(t, alice.Get("nightly", cron))
	assert.Nil(t, cron.Status.NextScheduleTime)
	assert.Nil(t, cron.Status.LastScheduleTime)

	alice.runsRay(0, "resume cronjob/nightly")
	alice.runsKubectl("wait --for=condition=Ready raycronjob/nightly")
	assert.Regexp(t, `-07-01T03:00:00Z +Succeeded`, alice.runsKubectl("get raycronjob"))
}

func TestSessionWithACertificatePerPod(t *testing.T) {
	alice := onboardTeam(t, "{}")
	alice.CreateCluster(secureHeadOnly, fixture.PodFQDN(rayv1.PodFQDNDNSOnly))
	alice.AwaitReady()
	alice.usesRayClient()
}
