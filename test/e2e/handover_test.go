//go:build e2e

package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

// withOwnRights is the lab as a member sees it.
func (m member) withOwnRights() lab {
	connection, err := clientcmd.BuildConfigFromFlags("", m.kubeconfig)
	require.NoError(m.T, err)
	own := *m.Driver
	own.Client, err = driver.NewClient(connection)
	require.NoError(m.T, err)

	l := m.lab
	l.Driver = &own
	return l
}

// storeProgram stores a main.py with ballast, so that the package takes several Secrets.
func storeProgram(t *testing.T, store codestore.Store, program string) codestore.Ref {
	ballast := make([]byte, 3<<20)
	_, _ = rand.Read(ballast)
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range map[string][]byte{"main.py": []byte(program), "ballast": ballast} {
		file, err := writer.Create(name)
		require.NoError(t, err)
		_, err = file.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())

	stored, err := store.Put(t.Context(), archive.Bytes())
	require.NoError(t, err)
	return codestore.ZipRef(stored.Digest)
}

// damageLastChunk replaces a Secret of a package from storeProgram, as an administrator could.
func (l lab) damageLastChunk(ref codestore.Ref) {
	chunk := l.Secret("ray-code-" + ref.Digest + "-4")
	l.Delete(chunk)
	chunk.ResourceVersion = ""
	chunk.Data["chunk"][0]++
	l.Create(chunk)
}

func TestOperatorHandsOverCodeAndMasksVariables(t *testing.T) {
	const secret = `pä"ss-7f3a9c1e`
	const program = "import os\nprint('stored code ran with', os.environ.get('TOKEN'))\n"
	alice := onboardTeam(t, "")
	l := alice.withOwnRights()
	l.CreateCluster(fixture.Replicas(0), fixture.Token)

	store := codestore.Store{Reader: l.Client, Writer: l.Client, Namespace: l.Namespace}
	code := storeProgram(t, store, program)
	damaged := storeProgram(t, store, program)
	alice.damageLastChunk(damaged)
	envSecret := codestore.NewEnvName()
	require.NoError(t, store.PutEnv(t.Context(), envSecret, map[string]string{"TOKEN": secret}))

	in := func(runtimeEnv string) fixture.JobEdit {
		return func(job *rayv1.RayJob) { job.Spec.RuntimeEnvYAML = runtimeEnv }
	}
	withSecret := func(job *rayv1.RayJob) { job.Spec.EnvSecret = envSecret }
	l.share("by-submitter", rayv1.K8sJobMode, "python main.py", in("working_dir: "+code.URI()))
	l.share("home", rayv1.K8sJobMode, "true", in("working_dir: ."))
	l.share("damaged", rayv1.K8sJobMode, "true", in("working_dir: "+damaged.URI()))
	l.share("prints", rayv1.HTTPMode, "python main.py; env; exit 3", in("working_dir: "+code.URI()), withSecret)
	l.share("bad-env", rayv1.HTTPMode, "true", in("working_dir: gcs://absent.zip"), withSecret)
	l.share("refused", rayv1.HTTPMode, "true", in("{pip: [a], conda: b}"), withSecret)
	l.share("stopped", rayv1.HTTPMode, "echo started; sleep 600")

	l.AwaitRayStatus("stopped", "RUNNING")
	alice.runsKubectl(`patch rayjob stopped --type=merge --patch={"spec":{"stop":true}}`)
	l.AwaitRayStatus("stopped", "STOPPED")

	for name, want := range map[string]struct{ outcome, words string }{
		"by-submitter": {outcome: succeeded, words: "stored code ran with None"},
		"home":         {outcome: "Failed//SubmissionFailed", words: "is /home/ray in the submitter's image"},
		"damaged":      {outcome: "Failed//StoredCodeDamaged", words: "kubectl ray job submit"},
		"prints":       {outcome: appFailed, words: "stored code ran with ***"},
		"bad-env":      {outcome: appFailed, words: "runtime_env setup failed"},
		"refused":      {outcome: appFailed, words: "conda"},
		"stopped":      {outcome: "Failed/STOPPED/Stopped", words: "started"},
	} {
		outcome, _ := l.AwaitEnd(name)
		job := l.AwaitJob(name, func(status *rayv1.RayJobStatus) bool { return !status.SavingResult })
		result := &corev1.ConfigMap{}
		_ = l.Get(name+"-result", result) // a job that never reached Ray has none
		record, err := json.Marshal([]any{job.Status, result.Data})
		require.NoError(t, err)

		t.Logf("%s: %s: %s", name, outcome, job.Status.Message)
		assert.Equal(t, want.outcome, outcome, name)
		assert.Contains(t, string(record), want.words, name)
		assert.NotContains(t, string(record), "7f3a9c1e", name)
	}
	assert.NotContains(t, alice.runsKubectl("get events --output=yaml"), "7f3a9c1e")

	const askForPackage = `import os, sys, requests
headers = {"Authorization": "Bearer " + os.environ["RAY_AUTH_TOKEN"]}
print(requests.get("http://127.0.0.1:8265/api/packages/gcs/" + sys.argv[1], headers=headers).status_code)`
	assert.Equal(t, "404", alice.inHead("python -c '"+askForPackage+"' "+damaged.Name), "Ray has the damaged package")
}
