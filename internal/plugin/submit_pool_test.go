package plugin

import (
	"context"
	"errors"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

const pooledJobFile = `
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: j}
spec: {entrypoint: "true", shutdownAfterJobFinishes: false, clusterSelector: {heliostat.ray.io/pool: p}}
`

// failingOnPools answers each request for a pool with an error.
func failingOnPools(api client.WithWatch, err error) client.WithWatch {
	get := func(ctx context.Context, _ client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
		if _, isPool := object.(*poolv1.RayClusterPool); isPool {
			return err
		}
		return api.Get(ctx, key, object)
	}
	return interceptor.NewClient(api, interceptor.Funcs{Get: get})
}

func TestAPooledJobGetsOnlyTheTeamsDeadline(t *testing.T) {
	for _, flags := range []string{"--pool=p --retries=2 --labels=a=b true", "-f -"} {
		job, said := madeInTeam[rayv1.RayJob](t, pooledJobFile, "job submit --dry-run "+flags)

		assert.Equal(t, map[string]string{rayv1.LabelPool: "p"}, job.Spec.ClusterSelector)
		assert.Nil(t, job.Spec.RayClusterSpec)
		assert.NotContains(t, job.Labels, rayspec.KueueQueueLabel)
		assert.Zero(t, job.Spec.TTLSecondsAfterFinished)
		assert.Regexp(t, `^Using the team's defaults: activeDeadlineSeconds=\d+ \(.*\)\n$`, said)

		cron, _ := madeInTeam[rayv1.RayCronJob](t, pooledJobFile, "job submit --dry-run --schedule=@daily "+flags)
		assert.Equal(t, "p", rayspec.PoolOf(&cron.Spec.JobTemplate))
		assert.NotContains(t, cron.Spec.JobMetadata.Labels, rayspec.KueueQueueLabel)
	}
}

func TestWhatAPooledJobCannotHave(t *testing.T) {
	for flags, want := range map[string]string{
		"--pool=p --worker-gpu=1":  "--worker-gpu describes a new cluster, so it cannot be used with --pool",
		"--pool=p --tls --image=x": "create pool`\n--tls describes a new cluster",
		"--pool=p -c c":            "leave out one of the two",
		"--pool=p -f -":            "put `clusterSelector: {heliostat.ray.io/pool: NAME}` in the file",
		"--pool=p --queue=q":       "--queue cannot be used with a pool",
		"-f - --queue=q":           "--queue cannot be used with a pool",
		"--pool=p --keep-cluster":  "keep the cluster for a while with --ttl",
		"--pool=pool/p":            `--pool "pool/p" is not a valid name`,
		"--pool=p --secret=db":     "the pods of pool p do not all have --secret db",
		"-c c":                     "give --pool p in place of --ray-cluster",
		"-c p":                     "did you mean rayclusterpool/p?",
	} {
		api := plainKubernetes(t, fixture.Pool(1), fixture.Cluster(fixture.InPool))
		assert.ErrorContains(t, runWith(t, api, pooledJobFile, "job submit --no-wait "+flags+" true").err, want, flags)
	}
}

func TestAMissingPoolIsToldBeforeAnythingIsStored(t *testing.T) {
	cron := &rayv1.RayCronJob{Spec: rayv1.RayCronJobSpec{JobTemplate: fixture.PooledJob("", "true").Spec}}
	cron.ObjectMeta = fixture.Cluster().ObjectMeta
	cron.UID = "uid"
	api := plainKubernetes(t, fixture.PooledJob("", "true"), cron)
	submit := "job submit --no-wait --working-dir=" + directoryWith(t, "main.py", nil)

	for _, line := range []string{
		submit + " --pool=p true",
		submit + " --pool=p --schedule=@daily true",
		submit + " --pool=p --entrypoint-memory=1 true",
		submit + " -f -",
		"job rerun j --no-wait",
		"cronjob run c --no-wait",
	} {
		assert.EqualError(t, runWith(t, api, pooledJobFile, line).err, "there is no pool p in namespace ns: "+
			"choose one from `kubectl ray get pools -n ns`, or create it with `kubectl ray create pool p -n ns`", line)
		assert.ErrorIs(t, runWith(t, failingOnPools(api, &meta.NoKindMatchError{}), pooledJobFile, line).err, errNoPoolCRD, line)
	}
	assert.Empty(t, secretsIn(t, api))
}

func TestAPooledJobsVariablesGoWithItsPayload(t *testing.T) {
	t.Setenv("TOKEN", "sesame")
	withSecret := func(cluster *rayv1.RayCluster) {
		from := []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "db"}}}}
		fixture.HeadContainer(cluster).EnvFrom = from
		fixture.WorkerContainer(cluster).EnvFrom = from
	}
	api := plainKubernetes(t, fixture.Pool(1, withSecret))
	const submit = "job submit --no-wait --pool=p --env=TOKEN --env=MODE=fast --secret=db --output=out "

	require.NoError(t, runWith(t, api, "", submit+"--name=j true").err)
	job := jobNamed(t, api, "j")
	variables, err := codestore.Store{Reader: api, Namespace: "ns"}.Env(t.Context(), job.Spec.EnvSecret)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"TOKEN": "sesame"}, variables)
	assert.Contains(t, job.Spec.RuntimeEnvYAML, "MODE: fast")
	assert.NotNil(t, job.Spec.Output)

	require.NoError(t, runWith(t, api, "", "job rerun j --name=again --no-wait").err)
	assert.Equal(t, "p", rayspec.PoolOf(&jobNamed(t, api, "again").Spec))

	forbidden := apierrors.NewForbidden(poolv1.Resource("rayclusterpools"), "p", errors.New("no"))
	result := runWith(t, failingOnPools(api, forbidden), "", submit+"true")
	require.NoError(t, result.err, "a user who may not read pools can submit to one")
	assert.Contains(t, result.said, "you may not read the pool to see that it has them")
}

func TestAPooledJobGoesByTheTunnel(t *testing.T) {
	t.Setenv("TOKEN", "hunter2")
	jobs := &fake.Jobs{}
	head := httptest.NewServer(fake.RequireToken("sesame", jobs))
	defer head.Close()
	api := kubernetes(t, fixture.Pool(1, withOwnToken), fixture.Cluster(withOwnToken), tokenSecret("mine"))
	submit := "job submit --pool=p --env=TOKEN --address=" + head.URL

	out, err := online(t, api, submit+" --", "echo hello")
	require.NoError(t, err)
	assert.Contains(t, out, "\nhello\n")
	assert.Contains(t, jobs.Received()[0], `"TOKEN":"hunter2"`)

	assert.ErrorContains(t, runWith(t, withRules(api, nil), "", submit+" true").err, "get secrets", "the pool's template has a token")
}

func TestAFollowedPooledJobKeepsItsClusterForTheLog(t *testing.T) {
	a := &app{client: kubernetes(t)}
	assert.True(t, a.mayHoldForLog(t.Context(), fixture.PooledJob("", "true")))
}

func TestProgressSaysWhichClusterEachAttemptTook(t *testing.T) {
	streams, _, _, said := genericiooptions.NewTestIOStreams()
	job := fixture.PooledJob("", "true")
	n := (&app{IOStreams: streams}).newNarrator(job)

	for _, status := range []rayv1.RayJobStatus{
		{Attempt: 1, Pool: &rayv1.JobPoolStatus{Name: "p", Choice: "p-z"}},
		{Attempt: 1, Pool: &rayv1.JobPoolStatus{Name: "p", Warm: true}, RayClusterName: "p-a"},
		{Attempt: 2, Pool: &rayv1.JobPoolStatus{Name: "p"}, RayClusterName: "p-b"},
	} {
		job.Status = status
		n.sayAttempts(job)
		n.sayAttempts(job)
	}
	assert.Equal(t, "Took the ready cluster p-a from the pool p\nAttempt 2 begins, on a new cluster\n"+
		"The pool p had no ready cluster, so the job took p-b while it was starting\n", said.String())
}

func TestAProjectFileDescribesAPoolAndSendsJobsToIt(t *testing.T) {
	inProject(t, "worker-gpu: 1\nqueue: q\nlabels: {a: b}\njob: {pool: p, retries: 1}\ncreate-pool: {size: 3}\n")

	job, _ := projectJob(t, "")
	assert.Equal(t, "p", rayspec.PoolOf(&job.Spec))
	assert.Equal(t, map[string]string{"a": "b"}, job.Labels)

	for _, flags := range []string{"--pool=", "--worker-cpu=1", "-c c"} {
		job, _ = projectJob(t, flags)
		assert.False(t, rayspec.UsesPool(&job.Spec), flags)
	}

	code, out, said := offline(t, "", "create", "pool", "p", "--dry-run")
	require.Zero(t, code, said)
	assert.Contains(t, out, "size: 3")
	assert.Contains(t, out, "nvidia.com/gpu")

	inProject(t, "pool: p\nimage: x\n")
	assert.Contains(t, projectFaults(t, ""), "cannot be used with pool")
	inProject(t, "pool: {size: 2}\n")
	assert.Contains(t, projectFaults(t, ""), "pool: takes a name, and is not a section: the section is create-pool")
}
