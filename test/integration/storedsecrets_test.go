package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/test/fixture"
)

const onlyStoredCode = "may write only the Secrets of stored code"

func mergePatch(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }

func TestTeamUsersWriteNoSecretsButStoredCode(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("")
	team.Eventually(func(t *assert.CollectT) {
		assert.ErrorContains(t, team.try(team.alice, &corev1.Secret{}), onlyStoredCode)
	})

	store := codestore.Store{Reader: team.alice, Writer: team.alice, Namespace: team.Namespace}
	env := &corev1.Secret{ObjectMeta: team.Meta(codestore.NewEnvName())}
	require.NoError(t, store.PutEnv(t.Context(), env.Name, map[string]string{"A": "b"}))
	_, err := store.Put(t.Context(), make([]byte, 1<<20))
	assert.NoError(t, err)

	markUnused(t, env, time.Now())
	assert.NoError(t, store.Keep(t.Context(), env.Name))
	assert.ErrorContains(t, team.alice.Patch(t.Context(), env, mergePatch(`{"metadata":{"labels":{"owner":"helm"}}}`)), onlyStoredCode)
	assert.ErrorContains(t, team.alice.Patch(t.Context(), env, mergePatch(`{"data":{"A":"YQ=="}}`)), "immutable")

	token := &corev1.Secret{ObjectMeta: team.Meta(codestore.NewEnvName()), Type: corev1.SecretTypeServiceAccountToken}
	token.Labels = map[string]string{codestore.Label: "env"}
	token.Annotations = map[string]string{corev1.ServiceAccountNameKey: "default"}
	assert.ErrorContains(t, team.alice.Create(t.Context(), token), onlyStoredCode)

	theirs := &corev1.Secret{ObjectMeta: team.Meta("theirs")}
	require.NoError(t, team.operator().Create(t.Context(), theirs))
	edit := mergePatch(`{"data":{"a":"YQ=="}}`)
	assert.ErrorContains(t, team.alice.Patch(t.Context(), theirs, edit), onlyStoredCode)

	team.upgrade("users: {names: [alice], extraRules: [{apiGroups: [''], resources: [secrets], verbs: [patch], resourceNames: [theirs]}]}")
	team.Eventually(func(c *assert.CollectT) { assert.NoError(c, team.alice.Patch(t.Context(), theirs, edit)) })
	assert.ErrorContains(t, team.try(team.alice, &corev1.Secret{}), onlyStoredCode)
}

func markUnused(t *testing.T, secret *corev1.Secret, since time.Time) {
	mark := `{"metadata":{"annotations":{"` + codestore.AnnotationUnusedSince + `":"` + since.Format(time.RFC3339) + `"}}}`
	require.NoError(t, admin.Patch(t.Context(), secret, mergePatch(mark)))
}

func TestOperatorDeletesOnlyTheStoredCodeThatNothingNames(t *testing.T) {
	h := newHarness(t)
	store := codestore.Store{Reader: admin, Writer: admin, Namespace: h.Namespace}
	putLongUnused := func(code string) *corev1.Secret {
		stored, err := store.Put(t.Context(), []byte(code))
		require.NoError(t, err)
		chunk := &corev1.Secret{ObjectMeta: h.Meta("ray-code-" + stored.Digest + "-0")}
		markUnused(t, chunk, time.Now().Add(-2*time.Hour))
		return chunk
	}
	used := putLongUnused("used")
	unused := putLongUnused("unused")

	job := fixture.Job(rayv1.HTTPMode, "true")
	job.ObjectMeta = h.Meta("queued")
	job.Spec.Suspend = true
	job.Spec.RuntimeEnvYAML = "working_dir: " + codestore.ZipRef(codestore.KeyOf(used.Name)).URI()
	h.Create(job)
	h.startOperator()

	h.AwaitGone(unused.Name, unused)
	h.Eventually(func(t *assert.CollectT) {
		chunk := &corev1.Secret{}
		require.NoError(t, h.Get(used.Name, chunk))
		assert.NotContains(t, chunk.Annotations, codestore.AnnotationUnusedSince)
	})
}
