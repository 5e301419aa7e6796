package userenv

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	fakeclient "sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/test/fixture"
)

// read gives every variable of the user's own environment one value.
func read(t *testing.T, flags Flags, own string) *Env {
	env, err := flags.Read(func(string) (string, bool) { return own, true })
	require.NoError(t, err)
	return env
}

func TestVolumesAreReadAsTheyAreWritten(t *testing.T) {
	for text, want := range map[string]volume{
		"data:/data/":       {source: source{kind: kindClaim, name: "data"}, path: "/data"},
		"data:/data:ro":     {source: source{kind: kindClaim, name: "data"}, path: "/data", readOnly: true},
		"secret:/data:rw":   {source: source{kind: kindClaim, name: "secret"}, path: "/data"},
		"secret:a.b:/keys":  {source: source{kind: kindSecret, name: "a.b"}, path: "/keys", readOnly: true},
		"configMap:c:/c:ro": {source: source{kind: kindConfigMap, name: "c"}, path: "/c", readOnly: true},
	} {
		parsed, err := parseVolume(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, parsed)
		assert.Regexp(t, `^[a-z0-9-]+$`, parsed.volumeName())
	}

	for text, want := range map[string]string{
		"":               "is not a volume",
		"data":           "is not a volume",
		"pvc:data:/data": "is not a volume",
		"./data:/data":   "names a local path",
		"data:data":      "needs an absolute path",
		"data:/":         "needs an absolute path",
		"secret:s:/s:rw": "leave out :rw",
	} {
		_, err := parseVolume(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestOneClaimAtTwoPathsIsOneVolume(t *testing.T) {
	pod := &corev1.PodSpec{Containers: []corev1.Container{{}}}
	read(t, Flags{Volumes: []string{"old:/a", "data:/a", "data:/b:ro"}}, "").AddToPod(pod)

	assert.Len(t, pod.Volumes, 1)
	assert.Equal(t, []corev1.VolumeMount{
		{Name: "claim-data", MountPath: "/a"},
		{Name: "claim-data", MountPath: "/b", ReadOnly: true},
	}, pod.Containers[0].VolumeMounts)
}

func TestFlagsWinOverTheRuntimeEnvironment(t *testing.T) {
	env := read(t, Flags{Env: []string{"PLAIN=$A ${B} $(C) 5$", "HIDDEN"}, Secrets: []string{"KEY=s/k"}}, "pa$s")
	runtimeEnv := map[string]any{"env_vars": map[string]any{"PLAIN": "x", "HIDDEN": "x", "KEY": "x", "OWN": "$X"}}

	require.NoError(t, env.AddToRuntimeEnv(runtimeEnv))

	const escaped = "$${HELIOSTAT_UNSET}A $${HELIOSTAT_UNSET}{B} $(C) 5$"
	assert.Equal(t, map[string]any{"PLAIN": escaped, "OWN": "$X"}, runtimeEnv["env_vars"])
	assert.Equal(t, map[string]string{"HIDDEN": "pa$${HELIOSTAT_UNSET}s"}, env.HiddenForRay())
}

func TestTheSameValuesKeepTheirSecret(t *testing.T) {
	api := fakeclient.NewClientBuilder().Build()
	store := codestore.Store{Reader: api, Writer: api, Namespace: "ns"}
	current := fixture.Cluster()
	deploy := func(value string) string {
		env := read(t, Flags{Env: []string{"A"}}, value)
		require.NoError(t, env.Reuse(t.Context(), store, &current.Spec))
		current = fixture.Cluster()
		env.AddReferences(&current.Spec)
		require.NoError(t, env.Store(t.Context(), store))
		return env.SecretName
	}

	first := deploy("one")
	assert.Equal(t, first, deploy("one"))
	second := deploy("two")
	assert.NotEqual(t, first, second)

	deleted := &corev1.Secret{}
	deleted.Namespace = "ns"
	deleted.Name = second
	require.NoError(t, api.Delete(t.Context(), deleted))
	assert.NotEqual(t, second, deploy("two"))
}

func TestTooManyValuesAreRefusedBeforeAnythingIsStored(t *testing.T) {
	huge := func(string) (string, bool) { return strings.Repeat("x", codestore.MaxEnvSize), true }
	_, err := Flags{Env: []string{"A"}}.Read(huge)
	assert.ErrorContains(t, err, "more than 256 KiB")
}
