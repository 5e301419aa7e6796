package plugin

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func storedPool(t *testing.T, api client.Client) *poolv1.RayClusterPool {
	pool := &poolv1.RayClusterPool{}
	require.NoError(t, api.Get(t.Context(), client.ObjectKey{Namespace: "ns", Name: "p"}, pool))
	return pool
}

func TestCreatePoolUsesTheTeamsDefaults(t *testing.T) {
	t.Setenv("TOKEN", "sesame")
	api := kubernetes(t, everyDefault(t))

	result := runWith(t, api, "", "create pool p --size=2 --max-clusters=5 --shrink-after=1m --labels=a=b --env=TOKEN")
	require.NoError(t, result.err)
	assert.Equal(t, "rayclusterpool/p created\n", result.out)

	pool := storedPool(t, api)
	template := &pool.Spec.RayClusterSpec
	assert.EqualValues(t, 2, pool.Spec.Size)
	assert.Equal(t, new(int32(5)), pool.Spec.MaxClusters)
	assert.Equal(t, new(int32(60)), pool.Spec.ShrinkAfterSeconds)
	assert.Equal(t, map[string]string{"a": "b"}, pool.Labels)
	assert.Equal(t, map[string]string{"a": "b", rayspec.KueueQueueLabel: "ml"}, pool.Spec.ClusterMetadata.Labels)
	assert.Nil(t, template.IdlePolicy)
	assert.True(t, rayspec.TLSEnabled(template))

	head := rayspec.Head(template).RayContainer()
	assert.Equal(t, teamImage, head.Image)
	assert.Equal(t, secretsIn(t, api)[0].Name, head.EnvFrom[0].SecretRef.Name)
}

func TestAPoolTakesTheTeamsQueueAndIdleTimeoutUnlessFlagsSayOtherwise(t *testing.T) {
	const create = "create pool p --dry-run "
	pool, _ := madeInTeam[poolv1.RayClusterPool](t, "", create+"--queue=other")
	assert.Equal(t, new(int32(3600)), pool.Spec.ShrinkAfterSeconds)
	assert.Equal(t, map[string]string{rayspec.KueueQueueLabel: "other"}, pool.Spec.ClusterMetadata.Labels)
	assert.Empty(t, pool.Labels)

	pool, said := madeInTeam[poolv1.RayClusterPool](t, "", create+"--shrink-after=0 --max-replicas=2")
	assert.Nil(t, pool.Spec.ShrinkAfterSeconds)
	assert.Empty(t, pool.Spec.ClusterMetadata.Labels)
	assert.Contains(t, said, "rayclusterpool/p is not in the team's queue ml")
}

func TestScalePoolChangesOnlyWhatIsGiven(t *testing.T) {
	api := kubernetes(t, fixture.Pool(2))
	for _, step := range [][2]string{
		{"p --max-clusters=4 --shrink-after=90s", "2 clusters ready, of at most 4, until it has been unused for 1m30s"},
		{"pool/p --size=0 --shrink-after=0", "0 clusters ready, of at most 4"},
		{"p --size=9 --max-clusters=0", "9 clusters ready"},
	} {
		out, err := online(t, api, "scale pool "+step[0])
		require.NoError(t, err)
		assert.Equal(t, "rayclusterpool/p keeps "+step[1]+"\n", out)
	}
	assert.Equal(t, fixture.Pool(9).Spec, storedPool(t, api).Spec)
}

func TestGetDoctorAndDeleteOfAPool(t *testing.T) {
	pool := fixture.Pool(2)
	pool.Spec.MaxClusters = new(int32(9))
	pool.Status = poolv1.RayClusterPoolStatus{Ready: 1, Starting: 3, Taken: 4, WaitingJobs: 5}
	api := kubernetes(t, pool)

	out, err := online(t, api, "get pools --no-headers")
	require.NoError(t, err)
	assert.Equal(t, []string{"p", "ns", "2", "1", "3", "4", "9", "5"}, strings.Fields(out)[:8])

	for _, word := range []string{"pool", "raypool", "RayClusterPool", "rayclusterpools.heliostat.ray.io"} {
		out, _ = online(t, api, "doctor "+word+"/p")
		assert.Contains(t, out, "RayClusterPool p: New, 1 ready, 3 starting, 4 taken, 5 jobs waiting")
	}

	result := runWith(t, api, "y\n", "delete pool/p")
	require.NoError(t, result.err)
	assert.Equal(t, "rayclusterpool/p deleted\n", result.out)
	assert.Contains(t, result.said, "rayclusterpool/p has 5 jobs waiting")
}

func TestBadInputAboutAPoolNamesTheCure(t *testing.T) {
	waiting := fixture.PooledJob("", "true")
	waiting.Status.JobDeploymentStatus = rayv1.JobInitializing
	api := kubernetes(t, fixture.Pool(2), waiting)

	for line, want := range map[string]string{
		"create pool":                             "the pool has no name: give one after `create pool`",
		"create pool Q":                           "metadata.name: must be at most 47",
		"create pool q --size=-1":                 "--size is negative",
		"create pool q --size=1001":               "spec.size: should be less than or equal to 1000",
		"create pool q --shrink-after=-1s":        "--shrink-after -1s is out of range",
		"create pool q --size=3 --max-clusters=2": "--size 3 is more than --max-clusters 2",
		"create pool q --file=-":                  "is not for a pool",
		"scale pool p --max-clusters=1":           "--size 2 is more than --max-clusters 1",
		"scale pool job/j --size=1":               "is not a pool",
		"suspend pool/p":                          "`kubectl ray scale pool p --size 0 -n ns`",
		"session pool/p":                          "`kubectl ray get clusters -l heliostat.ray.io/pool=p -n ns`",
		"session job/j":                           "job/j has no cluster now: see `kubectl ray doctor job/j -n ns`",
		"exec job/j":                              "job/j has no cluster now",
		"job logs j":                              "has no log to show yet",
	} {
		assert.ErrorContains(t, runWith(t, api, "idle-timeout: 1h", line).err, want, line)
	}
}

func TestRenderChecksAPoolAndShowsOneOfItsClusters(t *testing.T) {
	example, err := os.ReadFile("../../examples/pool.yaml")
	require.NoError(t, err)

	code, names, said := offline(t, string(example), "render", "-f", "-", "-o", "name")
	require.Zero(t, code, said)
	assert.Regexp(t, `(?s)^raycluster.ray.io/small-x+\n.*pod/small-x+-head`, names)
	assert.Equal(t, "RayJob warm-hello is valid. What it becomes depends on the cluster that it runs on.\n", said)

	for want, edit := range map[string][2]string{
		`did you mean "maxClusters"?`:               {"maxClusters:", "maxCluster:"},
		"spec.size: must be 0 or more":              {"size: 1", "size: -1"},
		"is unknown: use heliostat.ray.io/v1alpha1": {"heliostat.ray.io/v1alpha1", "ray.io/v1alpha1"},
		`did you mean "RayClusterPool"?`:            {"kind: RayClusterPool", "kind: RayClusterPol"},
		"spec.rayClusterSpec.suspend: ":             {"rayVersion: 2.54.0", "suspend: true"},
	} {
		code, _, said = offline(t, strings.Replace(string(example), edit[0], edit[1], 1), "render", "-f", "-")
		assert.Equal(t, 1, code, want)
		assert.Contains(t, said, want)
	}
}
