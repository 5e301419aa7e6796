package integration

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/internal/reasons"
)

// deployWorld is a team with an operator, whose user deploys the service "s" from a directory.
type deployWorld struct {
	*serveWorld
	team onboardedTeam
	dir  string
}

func startDeployWorld(t *testing.T) deployWorld {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("limits: {maxWorkers: 4}")
	w := deployWorld{serveWorld: &serveWorld{harness: team.withOperator()}, team: team, dir: t.TempDir()}
	w.play(w.runPods)
	return w
}

func (w deployWorld) deploy(code string, exitCode int, words string) string {
	w.T.Helper()
	require.NoError(w.T, os.WriteFile(filepath.Join(w.dir, "main.py"), []byte(code), 0o644))
	return w.team.pluginOf("alice").run(exitCode, "serve deploy s --timeout=1m --working-dir="+w.dir+" "+words)
}

func (w deployWorld) stored() *rayv1.RayService {
	service := &rayv1.RayService{}
	require.NoError(w.T, w.Get("s", service))
	return service
}

func (w deployWorld) code() codestore.Ref {
	refs := codestore.RefsIn(w.stored().Spec.ServeConfigV2)
	require.Len(w.T, refs, 1)
	return refs[0]
}

func TestServeDeployAndRollback(t *testing.T) {
	w := startDeployWorld(t)
	alice := w.team.pluginOf("alice")

	out := w.deploy("one", 0, "main:app --worker-memory=3Gi")
	assert.Contains(t, out, "default: http://s-serve-svc."+w.Namespace+".svc:8000/\n")
	first := w.AwaitServing()
	before := w.stored()
	one := w.code()
	assert.NotNil(t, w.packagesOf(w.Pods(head)[0].Name).Package(one.Name))
	assert.Contains(t, alice.run(1, "serve rollback s"), "no earlier version has served")

	assert.Contains(t, w.deploy("one", 0, "main:app --worker-memory=3Gi"), "rayservice/s unchanged")
	assert.Equal(t, before.Generation, w.stored().Generation)
	w.deploy("one", 0, "main:app --replicas=3")
	assert.Equal(t, first, w.AwaitServing(), "replicas change in place")

	out = w.deploy("two", 0, "main:app")
	assert.Contains(t, out, "Starting a new cluster because of a change to the code in spec.serveConfigV2")
	second := w.stored().Status.ActiveServiceStatus.RayClusterName
	assert.NotEqual(t, first, second, "the command ends only once the new version serves")
	assert.Equal(t, before.Spec.RayClusterConfig, w.stored().Spec.RayClusterConfig)
	assert.Equal(t, "alice", owner.Of(w.stored()))
	good := w.stored().Spec

	for _, code := range []string{"three", "four"} {
		out = w.deploy(code, 1, "missing:app --env=MODE="+code)
		assert.Contains(t, out, "| ModuleNotFoundError: No module named 'missing'")
		assert.Contains(t, out, "The earlier version is still serving, on RayCluster "+second)
	}
	assert.Len(t, w.serveOf(second).Received(), 1)

	assert.Contains(t, alice.run(0, "serve rollback s --timeout=1m"), "rayservice/s is serving")
	assert.Equal(t, good, w.stored().Spec)
	assert.Equal(t, second, w.AwaitServing())
	assert.Contains(t, alice.run(1, "serve rollback s"), "it is at the only earlier version that is kept")
}

func TestServiceGetsItsCodeAfterALostHeadOrSaysThatItIsMissing(t *testing.T) {
	w := startDeployWorld(t)
	w.deploy("one", 0, "main:app")
	cluster := w.AwaitServing()
	code := w.code()
	assert.Equal(t, code.URI(), w.Cluster().Annotations[rayv1.AnnotationServeCode])
	w.quiet()

	w.Delete(&corev1.Secret{ObjectMeta: w.Meta("ray-code-" + code.Digest + "-0")})
	lost := w.Pods(head)[0]
	w.stop()
	w.Delete(&lost)
	w.serveOf(cluster).Restart()
	w.startOperator()
	status := w.AwaitServiceReason(reasons.StoredCodeMissing)
	assert.Contains(t, status.Message, "Store it again with `kubectl ray serve deploy`")
	assert.Len(t, w.serveOf(cluster).Received(), 1)

	assert.Contains(t, w.deploy("one", 0, "main:app"), "rayservice/s unchanged")
	assert.Equal(t, cluster, w.AwaitServing())
	assert.NotNil(t, w.packagesOf(w.Pods(head)[0].Name).Package(code.Name))
}
