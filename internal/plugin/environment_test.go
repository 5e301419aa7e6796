package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

// everyKindOfEnv gives secret values that all have the word sesame, with the files of inSecretProject.
const everyKindOfEnv = " --env=PLAIN=$(HOME) --env=MINE --env-file=.env --secret=db --secret=KEY=db/auth_token" +
	" --volume=secret:db:/keys --volume=data:/data:ro "

// inDirectoryWith changes to a new directory that has some files.
func inDirectoryWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func inSecretProject(t *testing.T) {
	inDirectoryWith(t, map[string]string{".env": "FILED=sesame$1\n", "bad.env": "A='sesame", "a.py": "pass"})
	t.Setenv("MINE", "sesame2")
}

func envSecrets(t *testing.T, api client.Client) []corev1.Secret {
	secrets := &corev1.SecretList{}
	require.NoError(t, api.List(t.Context(), secrets, client.MatchingLabels{codestore.Label: "env"}))
	return secrets.Items
}

func envIn(t *testing.T, api client.Client, secret string) map[string]string {
	variables, err := codestore.Store{Reader: api, Namespace: "ns"}.Env(t.Context(), secret)
	require.NoError(t, err)
	return variables
}

func TestEveryPodOfAClusterGetsTheEnvironment(t *testing.T) {
	api := kubernetes(t, tokenSecret("db"), everyDefault(t))
	inSecretProject(t)

	result := runWith(t, api, "", "create cluster c --volume=configmap:ray-defaults:/settings"+everyKindOfEnv)
	require.NoError(t, result.err)
	assert.Contains(t, result.said, "Warning: there is no PersistentVolumeClaim data in namespace ns")
	assert.NotContains(t, result.said, "volume=data", "the flag takes the path of the team's volume")
	require.NoError(t, runWith(t, api, "", "create workergroup more -c c").err)

	groups := rayspec.Groups(&storedCluster(t, api).Spec)
	require.Len(t, groups, 3)
	for _, group := range groups {
		ray := group.RayContainer()
		require.Len(t, ray.Env, 2, group.Name)
		assert.Equal(t, "auth_token", ray.Env[0].ValueFrom.SecretKeyRef.Key)
		assert.Equal(t, corev1.EnvVar{Name: "PLAIN", Value: "$$(HOME)"}, ray.Env[1])
		require.Len(t, ray.EnvFrom, 2)
		assert.Equal(t, "db", ray.EnvFrom[0].SecretRef.Name)
		assert.Equal(t, map[string]string{"FILED": "sesame$1", "MINE": "sesame2"}, envIn(t, api, ray.EnvFrom[1].SecretRef.Name))
		assert.Len(t, group.Template.Spec.Volumes, 3)
		assert.Equal(t, []corev1.VolumeMount{
			{Name: "configmap-ray-defaults", MountPath: "/settings", ReadOnly: true},
			{Name: "secret-db", MountPath: "/keys", ReadOnly: true},
			{Name: "claim-data", MountPath: "/data", ReadOnly: true},
		}, ray.VolumeMounts)
	}
}

func TestAVolumeGoesBesideTheTeams(t *testing.T) {
	mounts := fixture.WorkerContainer(clusterInTeam(t, "--volume=mine:/mine")).VolumeMounts
	require.Len(t, mounts, 2)
	assert.Equal(t, []string{"/data", "/mine"}, []string{mounts[0].MountPath, mounts[1].MountPath})
}

func TestANewGroupLacksWhatIsTheHeadsAlone(t *testing.T) {
	cluster := fixture.Cluster()
	both := corev1.EnvVar{Name: "BOTH", Value: "1"}
	fixture.HeadContainer(cluster).Env = []corev1.EnvVar{{Name: "CUDA_VISIBLE_DEVICES"}, both, {Name: "OWN", Value: "old"}}
	fixture.WorkerContainer(cluster).Env = []corev1.EnvVar{both, {Name: "OWN", Value: "old"}}
	api := kubernetes(t, cluster)
	t.Setenv("OWN", "new")

	require.NoError(t, runWith(t, api, "", "create workergroup more -c c --env=OWN").err)

	added := storedCluster(t, api).Spec.WorkerGroupSpecs[1].Template.Spec.Containers[0]
	assert.Equal(t, []corev1.EnvVar{both}, added.Env)
	assert.Equal(t, map[string]string{"OWN": "new"}, envIn(t, api, added.EnvFrom[0].SecretRef.Name))
}

func TestWhatIsMissingIsFoundBeforeAnythingIsCreated(t *testing.T) {
	const flags = " --env=MINE --secret=absent --secret=A=db/tokn --volume=configmap:none:/c "
	for _, command := range commandsWithPods {
		api := kubernetes(t, tokenSecret("db"), fixture.Cluster(fixture.Named("old")))
		inSecretProject(t)

		err := runWith(t, api, "", strings.Replace(command, " FLAGS", flags, 1)).err

		assert.ErrorContains(t, err, "there is no Secret absent in namespace ns", command)
		assert.ErrorContains(t, err, "the Secret db has no key tokn: add it, or use one of [auth_token]", command)
		assert.ErrorContains(t, err, "there is no ConfigMap none", command)
		assert.Empty(t, envSecrets(t, api), command)
		assert.NotContains(t, rayObjectsIn(t, api), "absent", command)
	}
}

func TestASecretThatMayNotBeReadIsTrusted(t *testing.T) {
	forbid := func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
		return apierrors.NewForbidden(corev1.Resource("secrets"), "db", errors.New("no"))
	}
	api := interceptor.NewClient(kubernetes(t), interceptor.Funcs{Get: forbid})
	assert.NoError(t, runWith(t, api, "", "create cluster c --secret=A=db/b").err)
}

func TestAClaimForOneNodeIsWarnedOfWithSeveralPods(t *testing.T) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "data"}}
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	for flags, warns := range map[string]bool{
		"":                                     true,
		"--worker-replicas=0":                  false,
		"--worker-replicas=0 --max-replicas=1": true,
	} {
		result := runWith(t, kubernetes(t, claim.DeepCopy()), "", "create cluster c --volume=data:/data "+flags)
		require.NoError(t, result.err)
		assert.Equal(t, warns, strings.Contains(result.said, "the claim data is ReadWriteOnce"), flags)
	}
}

// commandsWithPods make pods, where there is a cluster called old.
var commandsWithPods = []string{
	"create cluster c FLAGS",
	"create workergroup g -c old FLAGS",
	"job submit --no-wait --working-dir=. FLAGS -- true",
	"serve deploy s a:app --no-wait FLAGS",
	"job submit --schedule=@daily FLAGS -- true",
}

func rayObjectsIn(t *testing.T, api client.Client) string {
	var all strings.Builder
	lists := []client.ObjectList{&rayv1.RayClusterList{}, &rayv1.RayJobList{}, &rayv1.RayCronJobList{}, &rayv1.RayServiceList{}}
	for _, list := range lists {
		require.NoError(t, api.List(t.Context(), list))
		text, err := yaml.Marshal(list)
		require.NoError(t, err)
		all.Write(text)
	}
	return all.String()
}

func TestNoSecretValueLandsInAnObjectOrInOutput(t *testing.T) {
	const dryRun = " --dry-run"
	mistakes := []string{"--env-file=bad.env", "--secret=A=sesame", "--secret=Sesame!", "--env=sesame", "--env=a+b=sesame"}
	for _, command := range commandsWithPods {
		for _, more := range append([]string{"", dryRun, "--save"}, mistakes...) {
			if strings.Contains(command, "workergroup") && (more == dryRun || more == "--save") {
				continue
			}
			api := kubernetes(t, tokenSecret("db"), fixture.Cluster(fixture.Named("old")))
			inSecretProject(t)
			line := strings.Replace(command, " FLAGS", everyKindOfEnv+more, 1)

			result := runWith(t, api, "", line)

			saved, _ := os.ReadFile("heliostat.yaml")
			all := fmt.Sprint(result.out, result.said, result.err, rayObjectsIn(t, api), string(saved))
			assert.NotContains(t, strings.ToLower(all), "sesame", line)
			switch more {
			case "", "--save":
				require.NoError(t, result.err, line)
				assert.Len(t, envSecrets(t, api), 1, line)
			case dryRun:
				require.NoError(t, result.err, line)
				assert.Empty(t, envSecrets(t, api), line)
			default:
				assert.Error(t, result.err, line)
			}
		}
	}
}

func TestStoringVariablesNeedsItsRights(t *testing.T) {
	rules := parseRules(t, `[{apiGroups: [ray.io], resources: ["*"], verbs: ["*"]}]`)
	t.Setenv("MINE", "a")
	for _, line := range []string{"create cluster d", "create workergroup g -c c"} {
		assert.Empty(t, refusal(t, rules, line+" --env=A=b --secret=mine"), line)
		assert.Contains(t, refusal(t, rules, line+" --env=MINE"), "create secrets", line)
	}
}
