package serveversion

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/test/fixture"
)

func served(service *rayv1.RayService) {
	service.Status.ObservedGeneration = service.Generation
	service.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionRolledOut, Status: metav1.ConditionTrue}}
}

// deployed keeps the old status, as the API server does.
func deployed(t *testing.T, current *rayv1.RayService, edits ...fixture.ServiceEdit) *rayv1.RayService {
	next := current.DeepCopy()
	for _, edit := range edits {
		edit(next)
	}
	require.NoError(t, Remember(current, next))
	next.Generation++
	return next
}

func rolledBack(t *testing.T, current *rayv1.RayService) *rayv1.RayService {
	version, err := Previous(current)
	require.NoError(t, err)
	return deployed(t, current, func(next *rayv1.RayService) { version.RestoreIn(&next.Spec) })
}

func TestRollbackPassesOverVersionsThatNeverServed(t *testing.T) {
	good := fixture.Service(served)
	broken := deployed(t, good, fixture.Application("broken:app"))
	broken = deployed(t, broken, fixture.Version("2"))
	broken = deployed(t, broken, fixture.Version("3"))
	assert.Equal(t, good.Spec, rolledBack(t, broken).Spec)

	_, err := Previous(deployed(t, fixture.Service(), fixture.Version("2")))
	assert.ErrorIs(t, err, ErrNone)
}

func TestSecondRollbackUndoesTheFirst(t *testing.T) {
	one := fixture.Service(served)
	two := deployed(t, one, fixture.Application("two:app"), fixture.Version("2"))
	served(two)
	back := rolledBack(t, two)
	served(back)
	assert.Equal(t, one.Spec, back.Spec)
	assert.Equal(t, two.Spec, rolledBack(t, back).Spec)
}

func TestRollbackKeepsAClusterThatNoDeployChanged(t *testing.T) {
	two := deployed(t, fixture.Service(served), fixture.Application("two:app"))
	fixture.OnCluster(fixture.Replicas(7))(two)
	assert.Equal(t, fixture.Service(fixture.OnCluster(fixture.Replicas(7))).Spec, rolledBack(t, two).Spec)
}

func TestAnnotationNamesStoredCodeInPlainText(t *testing.T) {
	code := codestore.ZipRef(codestore.Digest([]byte("code")))
	env := codestore.NewEnvName()
	one := fixture.Service(served, fixture.OnCluster(func(cluster *rayv1.RayCluster) {
		secret := &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: env}}
		fixture.HeadContainer(cluster).EnvFrom = []corev1.EnvFromSource{{SecretRef: secret}}
	}))
	one.Spec.ServeConfigV2 = "applications: [{runtime_env: {working_dir: '" + code.URI() + "'}}]"

	two := deployed(t, one, func(next *rayv1.RayService) { next.Spec = fixture.Service().Spec })
	assert.ElementsMatch(t, []string{code.Digest, env}, codestore.KeysIn(two.Annotations[rayv1.AnnotationPreviousVersion]))
}

func TestVersionThatDoesNotFitLeavesNoOlderOne(t *testing.T) {
	var noise strings.Builder
	for noise.Len() < 400<<10 {
		noise.WriteString(rand.Text())
	}
	large := deployed(t, fixture.Service(served), fixture.Version(noise.String()))
	served(large)

	next := large.DeepCopy()
	fixture.Version("3")(next)
	assert.ErrorIs(t, Remember(large, next), ErrTooLarge)
	assert.NotContains(t, next.Annotations, rayv1.AnnotationPreviousVersion)
}

func TestStoredFormat(t *testing.T) {
	read := func(text string) (*Version, error) {
		service := fixture.Service()
		service.Annotations = map[string]string{"heliostat.ray.io/serve-previous": text}
		return Previous(service)
	}

	version, err := read(`{"uses": [], "later": 1, "spec": "` + packed.Pack(`{"serveConfigV2": "a: b", "later": 1}`) + `"}`)
	require.NoError(t, err)
	assert.Equal(t, &Version{ServeConfigV2: "a: b"}, version)

	for _, text := range []string{"", "[]", "{}", `{"spec": "plain"}`, `{"spec": "` + packed.Pack("null") + `"}`} {
		_, err := read(text)
		assert.ErrorIs(t, err, ErrDamaged, text)
	}
}
