//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const (
	smallCluster = " --no-cpu-limits --worker-replicas=0 --working-dir=project "
	retriedOnce  = smallCluster + "--runtime-env=env.yaml --retries=1 --ttl-seconds-after-finished=0 "
	// manyLines is more than the saved log has.
	manyLines = 3000
)

var jobProject = map[string]string{
	"project/lib/words.py": "GREETING = 'hello from a module'\n",
	"project/main.py": `import os, sys, time
from lib import words
attempt = os.environ.get("HELIOSTAT_JOB_ATTEMPT")
print(words.GREETING, "in attempt", attempt, "with a token of", len(os.environ.get("TOKEN", "")), flush=True)
if sys.argv[1] == "sleep":
    time.sleep(600)
if sys.argv[1] == "flaky":
    for n in range(int(sys.argv[2])):
        print(f"line {attempt}.{n}")
    sys.exit(7 if attempt == "1" else 0)
`,
	"project/index.py": `import base64, http.server, io, zipfile
wheel = io.BytesIO()
with zipfile.ZipFile(wheel, "w") as archive:
    archive.writestr("private.py", "print('a private package')")
    archive.writestr("private-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: private\nVersion: 1.0\n")
    archive.writestr("private-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    archive.writestr("private-1.0.dist-info/RECORD", "")

class Index(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        allowed = self.headers["Authorization"] == "Basic " + base64.b64encode(b"me:hunter2").decode()
        self.send_response(200 if allowed else 403)
        self.end_headers()
        self.wfile.write(wheel.getvalue() if allowed else b"")

server = http.server.HTTPServer(("127.0.0.1", 8899), Index)
print("serving", flush=True)
server.serve_forever()
`,
	"pip.yaml": "pip: ['http://me:hunter2@127.0.0.1:8899/private-1.0-py3-none-any.whl']\n",
	"env.yaml": "env_vars: {TOKEN: open-sesame}\n",
}

func (m member) writeFiles(files map[string]string) {
	for name, text := range files {
		path := filepath.Join(m.home, name)
		require.NoError(m.T, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(m.T, os.WriteFile(path, []byte(text), 0o644))
	}
}

// triesRay is runsRay for a test that goes on after a wrong exit code.
func (m member) triesRay(exitCode int, line string) string {
	m.T.Helper()
	command := m.command(m.arguments(line)...)
	out, _ := command.CombinedOutput()
	m.T.Logf("$ kubectl ray %s\n%s", line, regexp.MustCompile(`(?m)(^line .*\n)+`).ReplaceAll(out, []byte("(lines)\n")))
	assert.Equal(m.T, exitCode, command.ProcessState.ExitCode(), line)
	return string(out)
}

func linesOfAttempt(attempt int) string {
	var lines strings.Builder
	for n := range manyLines {
		fmt.Fprintf(&lines, "line %d.%d\n", attempt, n)
	}
	return lines.String()
}

func TestDetachedJobRetriesWithNoClient(t *testing.T) {
	alice := onboardTeam(t, "{}")
	alice.writeFiles(jobProject)

	detached := alice.triesRay(0, "job submit --name=detached --no-wait"+retriedOnce+"-- python main.py flaky 600")
	assert.Contains(t, detached, "kubectl ray job logs -f detached")
	assert.NotContains(t, alice.runsKubectl("get rayjob detached -o yaml"), "open-sesame")

	outcome, job := alice.AwaitEnd("detached")
	assert.Equal(t, "Complete/SUCCEEDED/", outcome)
	assert.EqualValues(t, 2, job.Status.Attempt)
	alice.AwaitClusters()
	alice.triesRay(0, "job wait rayjob/detached")
	saved := alice.triesRay(0, "job logs detached")
	assert.True(t, strings.Contains(saved, "only the last 500 lines") && strings.HasSuffix(saved, "line 2.599\n"))
	assert.Equal(t, "line 2.599\n", alice.signIn("victor").triesRay(0, "job logs detached --tail=1"))
}

func TestAttachedJobShowsEveryLineOfEveryAttempt(t *testing.T) {
	alice := onboardTeam(t, "{}")
	alice.writeFiles(jobProject)

	attached := alice.triesRay(0, fmt.Sprint("job submit --name=attached", retriedOnce, "-- python main.py flaky ", manyLines))
	inOrder := `(?s)line 1.2999\nAttempt 1 failed: .*exit code 7.*Attempt 2 begins.*in attempt 2 with a token of 11\n.*succeeded`
	assert.True(t, regexp.MustCompile(inOrder).MatchString(attached), "the attempts are told in order")
	assert.True(t, strings.Contains(attached, linesOfAttempt(1)) && strings.Contains(attached, linesOfAttempt(2)), "no line is lost")
	assert.Equal(t, 2*manyLines, strings.Count(attached, "\nline "), "no line is repeated")
	alice.AwaitClusters()
}

func TestJobIsFollowedStoppedAndRerun(t *testing.T) {
	alice := onboardTeam(t, "{}")
	alice.writeFiles(jobProject)
	victor := alice.signIn("victor")
	alice.runsRay(0, "create cluster c --no-cpu-limits --worker-replicas=0 --auth --wait")
	const submit = "job submit -c c --working-dir=project "

	t.Log("Ctrl-C leaves the job running")
	terminal, says := alice.background(alice.arguments(submit + "--name=long --submission-id=mine -- python main.py sleep")...)
	says("hello from a module")
	require.NoError(t, terminal.Process.Signal(os.Interrupt))
	_ = terminal.Wait()
	assert.Equal(t, 130, terminal.ProcessState.ExitCode())
	says("kubectl ray job stop long")

	assert.Contains(t, alice.triesRay(0, "job logs long"), "hello from a module")
	assert.Contains(t, victor.triesRay(1, "job logs long"), "you may not open a tunnel")
	assert.Contains(t, alice.triesRay(1, submit+"--submission-id=mine -- true"), "already has a job with the id mine")
	alice.triesRay(124, "job wait long --timeout=1s")
	_, follows := alice.background(alice.arguments("job logs -f --tail=1 long")...)
	follows("^hello from a module.*\n$")
	assert.Contains(t, alice.triesRay(0, "job stop long"), "rayjob/long stopped")
	follows("^hello from a module.*\nrayjob/long stopped")
	alice.triesRay(1, "job wait long")
	assert.Contains(t, victor.triesRay(0, "job logs long"), "hello from a module")

	assert.Contains(t, alice.triesRay(7, submit+"--name=fails --runtime-env=env.yaml -- python main.py flaky 1"), "already stored")
	assert.Contains(t, alice.triesRay(7, "job rerun fails"), "with a token of 11")
	assert.Contains(t, alice.triesRay(0, submit+"--name=sent --entrypoint-memory=1000000 -- python main.py once"), "hello from a module")
	assert.Contains(t, alice.triesRay(1, "job rerun sent"), "its code is not stored")

	t.Log("a viewer follows the submitter of a job that kubectl made")
	alice.must("{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: plain}, "+
		"spec: {entrypoint: 'echo $((6 * 7)); sleep 8', clusterSelector: {ray.io/cluster: c}}}", alice.arguments("create -f -")...)
	assert.Equal(t, 1, strings.Count(victor.triesRay(0, "job logs -f plain"), "\n42\n"))

	t.Log("pip gets a password that the RayJob does not have")
	_, serves := alice.background(alice.arguments(submit + "--name=index -- python index.py")...)
	serves("serving")
	assert.Contains(t, alice.triesRay(0, submit+"--name=pip --runtime-env=pip.yaml -- python -m private"), "a private package")
	assert.NotContains(t, alice.runsKubectl("get rayjob pip -o yaml"), "hunter2")
}

func TestJobRunsOnAScheduleWithItsLatestCode(t *testing.T) {
	alice := onboardTeam(t, "{}")
	alice.writeFiles(jobProject)

	const schedule = "job submit --name=often --schedule=@yearly" + smallCluster + "-- python main.py once"
	assert.Regexp(t, `raycronjob/often created\nThe next run is at \d+-01-01 00:00 UTC`, alice.triesRay(0, schedule))
	alice.writeFiles(map[string]string{"project/lib/words.py": "GREETING = 'new code'\n"})
	everyMinute := alice.arguments(schedule)
	everyMinute[4] = "--schedule=* * * * *"
	assert.Contains(t, alice.ray(0, everyMinute...), "raycronjob/often updated")

	var runs rayv1.RayJobList
	alice.Eventually(func(t *assert.CollectT) {
		ofCron := client.MatchingLabels{rayv1.LabelCronJob: "often"}
		assert.NoError(t, alice.Client.List(alice.T.Context(), &runs, client.InNamespace(alice.Namespace), ofCron))
		assert.NotEmpty(t, runs.Items)
	})
	alice.runsRay(0, "suspend cronjob/often")
	assert.Contains(t, alice.triesRay(0, "job logs -f "+runs.Items[0].Name), "new code in attempt 1")
	alice.AwaitClusters()
}
