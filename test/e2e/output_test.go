//go:build e2e

package e2e

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// outputScript takes the size of its model, and prints the digest of each file that it writes.
const outputScript = `
import hashlib, os, sys, ray

def write(name, data):
    with open(os.path.join(os.environ["HELIOSTAT_OUTPUT_DIR"], name), "wb") as file:
        file.write(data)
    return f"wrote {hashlib.sha256(data).hexdigest()} {name}"

@ray.remote(num_cpus=1)
def on_worker():
    os.makedirs(os.environ["HELIOSTAT_OUTPUT_DIR"], exist_ok=True)
    return write("from-task", b"task")

print(write("notes.txt", b"line\r\n" * 5000))
print(write("model.bin", os.urandom(int(sys.argv[1]))))
os.mkdir(os.environ["HELIOSTAT_OUTPUT_DIR"] + "/sub")
print(write("sub/empty", b""))
print(write("sub/worker-1.out", b"not a log\n"))
print(write("sub/a b+c&d=%41#?é", b"odd"))
print(ray.get(on_worker.remote()))
`

// terminalScript runs a command under a terminal, which it resizes between two of the lines that it types.
const terminalScript = `
import fcntl, os, pty, struct, sys, termios, time
pid, terminal = pty.fork()
if pid == 0:
    os.execvp(sys.argv[1], sys.argv[1:])
seen = b""
def expect(text):
    global seen
    while text not in seen:
        seen += os.read(terminal, 4096)
def resize(rows):
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", rows, 99, 0, 0))
resize(31)
expect(b"$ ")
for rows in (31, 42):
    resize(rows)
    os.write(terminal, b"until stty size | grep %d; do sleep 0.1; done\r" % rows)
    expect(b" 99")
    seen = b""
os.write(terminal, b"echo sleep$((1+1)); sleep 99\r")
expect(b"sleep2")
time.sleep(0.5)
os.write(terminal, b"\x03")
time.sleep(0.5)
os.write(terminal, b"exit 5\r")
print("exit code", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
`

const (
	smallSecureCluster = "--ray-version=2.54.0 --no-cpu-limits --tls --auth --head-cpu=100m --worker-cpu=100m " +
		"--head-ray-start-params=num-cpus=0 --worker-ray-start-params=num-cpus=1"
	largeModel = "200000000"
)

var writtenFile = regexp.MustCompile(`(?m)^wrote ([0-9a-f]{64}) (.+)$`)

// hasFilesOf checks a directory against the digests in a job's log.
func (m member) hasFilesOf(log, dir string) {
	m.T.Helper()
	written := writtenFile.FindAllStringSubmatch(log, -1)
	assert.Len(m.T, written, 6)
	for _, match := range written {
		file, err := os.Open(filepath.Join(m.home, dir, match[2]))
		if !assert.NoError(m.T, err) {
			continue
		}
		digest := sha256.New()
		_, _ = io.Copy(digest, file)
		_ = file.Close()
		assert.Equal(m.T, match[1], fmt.Sprintf("%x", digest.Sum(nil)), match[2])
	}
}

func newAuthorOfOutput(t *testing.T) member {
	alice := onboardTeam(t, "{}")
	require.NoError(t, os.WriteFile(filepath.Join(alice.home, "train.py"), []byte(outputScript), 0o644))
	return alice
}

func TestOutputComesBackAfterItsClusterHasGone(t *testing.T) {
	alice := newAuthorOfOutput(t)
	const submit = "job submit --working-dir=. --output=out --ttl-seconds-after-finished=0 " + smallSecureCluster

	alice.runsRay(0, submit+" --name=small --no-wait -- python train.py 3000000")
	alice.AwaitEnd("small")
	alice.AwaitClusters()
	alice.runsRay(0, "job output small out")
	alice.hasFilesOf(alice.runsRay(0, "job logs small"), "out")
	assert.Contains(t, alice.runsRay(1, "exec job/small -- true"), "has no cluster now")
}

func TestLargeOutputComesBackToAnAttachedClient(t *testing.T) {
	alice := newAuthorOfOutput(t)
	const submit = "job submit --working-dir=. --output=out --ttl-seconds-after-finished=0 " + smallSecureCluster

	log := alice.runsRay(0, submit+" --name=large -- python train.py "+largeModel)
	assert.Contains(t, log, "too large to save")
	alice.hasFilesOf(log, "out")
	alice.AwaitClusters()
	alice.AwaitJob("large", func(status *rayv1.RayJobStatus) bool { return status.Output.State == rayv1.OutputFetched })
}

func TestOutputCopyAndExecOnASharedCluster(t *testing.T) {
	alice := newAuthorOfOutput(t)
	alice.runsRay(0, "create cluster c --wait "+smallSecureCluster)

	// Only a job that goes by the tunnel can reserve memory.
	const submit = "job submit -c c --working-dir=. --entrypoint-memory=1000 --output=out"
	log := alice.runsRay(0, submit+" -- python train.py 3000000")
	assert.Contains(t, log, "sent from this machine")
	alice.hasFilesOf(log, "out")

	alice.runsRay(0, "job submit -c c --working-dir=. --output=out --name=yearly --schedule=@yearly -- python train.py 1")
	runsLog := alice.runsRay(0, "cronjob run yearly")
	run := alice.runsKubectl("get rayjobs -l ray.io/cronjob-name=yearly -o name")
	alice.runsRay(0, "job output "+run+" scheduled")
	alice.hasFilesOf(runsLog, "scheduled")

	alice.runsRay(0, "cp out c:/tmp/there")
	alice.runsRay(0, "cp c:/tmp/there back")
	alice.hasFilesOf(log, "back")
	alice.runsRay(0, "cp --worker=default-group out/model.bin c:/tmp/")
	alice.runsRay(0, "cp --worker=default-group c:/tmp/model.bin back/model.bin")
	alice.hasFilesOf(log, "back")
	assert.Contains(t, alice.runsRay(1, "cp c:/tmp/model.bin ."), "does not exist")

	alice.runsRay(0, "log c --node-type=head --out-dir=logs")
	logs := filepath.Join(alice.home, "logs", alice.Pods(head)[0].Name)
	assert.FileExists(t, filepath.Join(logs, "gcs_server.out"))
	assert.NoDirExists(t, filepath.Join(logs, "heliostat-output"))

	piped := alice.command(append(alice.arguments("exec c -i -- sh -c"), "cat; exit 7")...)
	piped.Stdin = strings.NewReader("typed")
	out, _ := piped.CombinedOutput()
	assert.Equal(t, "typed", string(out))
	assert.Equal(t, 7, piped.ProcessState.ExitCode())
	assert.Contains(t, alice.signIn("victor").runsRay(1, "exec c -- true"), "pods/exec")

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	shell := append([]string{"-c", terminalScript}, alice.command(alice.arguments("exec c")...).Args...)
	out, _ = exec.CommandContext(ctx, "python3", shell...).CombinedOutput()
	assert.Equal(t, "exit code 5\n", string(out))
}
