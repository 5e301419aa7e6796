package plugin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

// submittedWithEnv submits a job whose runtime environment has variables of its own, two of which the flags replace.
func submittedWithEnv(t *testing.T, api client.WithWatch, flags string) *rayv1.RayJob {
	const own = ` --runtime-env-json={"env_vars":{"OWN":"sesame3","PLAIN":"old","FILED":"old"}} `
	result := runWith(t, api, "", "job submit --name=j --no-wait "+flags+own+everyKindOfEnv+"-- true")
	require.NoError(t, result.err)
	assert.NotContains(t, result.out+result.said+rayObjectsIn(t, api), "sesame")

	job := &rayv1.RayJob{}
	require.NoError(t, api.Get(t.Context(), client.ObjectKey{Namespace: "ns", Name: "j"}, job))
	assert.YAMLEq(t, "env_vars: {PLAIN: $(HOME)}", job.Spec.RuntimeEnvYAML)
	return job
}

func TestAJobsOwnPodsGetItsSecretVariables(t *testing.T) {
	api := kubernetes(t, tokenSecret("db"))
	inSecretProject(t)

	job := submittedWithEnv(t, api, "")

	assert.Equal(t, map[string]string{"OWN": "sesame3"}, envIn(t, api, job.Spec.EnvSecret))
	for _, group := range rayspec.Groups(job.Spec.RayClusterSpec) {
		ray := group.RayContainer()
		require.Len(t, ray.EnvFrom, 2)
		assert.Equal(t, map[string]string{"FILED": "sesame$1", "MINE": "sesame2"}, envIn(t, api, ray.EnvFrom[1].SecretRef.Name))
		assert.Len(t, ray.Env, 1)
		assert.Len(t, ray.VolumeMounts, 2)
	}
}

func TestAnExistingClusterMustHaveAJobsSecretsAndVolumes(t *testing.T) {
	api := kubernetes(t, tokenSecret("db"), fixture.Cluster(fixture.Named("bare")))
	inSecretProject(t)

	err := runWith(t, api, "", "job submit -c bare --no-wait"+everyKindOfEnv+"-- true").err
	assert.ErrorContains(t, err, "the pods of cluster bare do not all have --secret KEY=db/auth_token, --secret db, "+
		"--volume data:/data:ro, --volume secret:db:/keys, and a job cannot add to pods that are running: give that to")
	assert.Empty(t, envSecrets(t, api))

	require.NoError(t, runWith(t, api, "", "create cluster c"+everyKindOfEnv).err)
	job := submittedWithEnv(t, api, "-c c --secret=auth_token=db/auth_token")
	assert.Equal(t, map[string]string{"OWN": "sesame3", "FILED": "sesame$${HELIOSTAT_UNSET}1", "MINE": "sesame2"},
		envIn(t, api, job.Spec.EnvSecret))

	err = runWith(t, api, "", "job submit -c c --no-wait --volume=data:/data -- true").err
	assert.ErrorContains(t, err, "do not all have --volume data:/data,", "the pods mount it read-only")
}
