package plugin

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestSessionSaysWhatAClientNeeds(t *testing.T) {
	hint := func(edits ...fixture.Edit) string {
		builder := desired.Builder{Cluster: fixture.Cluster(edits...), Config: defaultSettings}
		return authHint("get-token", &builder.Cluster.Spec, builder.SpecPosture())
	}
	ownImage := func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Image = "mine" }
	newest := fixture.Ray("2.61.0")

	assert.Empty(t, hint())
	assert.Regexp(t, "(?s)^The cluster has no token.*RAY_AUTH_MODE=disabled$", hint(newest))
	assert.Regexp(t, "(?s)^Unless you gave.*RAY_AUTH_MODE=disabled$", hint(newest, ownImage))
	assert.Contains(t, hint(newest, fixture.Token), "RAY_AUTH_MODE=token RAY_AUTH_TOKEN=$(get-token)")
}

func TestTheTokenCommandRepeatsWhereAndWhoButNoCredential(t *testing.T) {
	a := &app{flags: genericclioptions.NewConfigFlags(true)}
	assert.Equal(t, "kubectl ray get token c", a.tokenCommandLine("c"))

	*a.flags.Namespace = "ml"
	*a.flags.Context = "it's $(mine)"
	*a.flags.BearerToken = "sesame"
	assert.Equal(t, `kubectl ray get token job/j --namespace=ml --context='it'\''s $(mine)'`, a.tokenCommandLine("job/j"))
}

func TestSessionNamesTheVersionsThatItKnows(t *testing.T) {
	assert.Equal(t,
		"Connect with Python 3.11 and Ray 2.54.0 (pip install 'ray[client]==2.54.0'):\n"+
			`  import ray; ray.init("ray://127.0.0.1:7")`,
		connectHint(ray.Versions{Ray: "2.54.0", Python: "3.11.9"}, 7))
	assert.Contains(t, connectHint(ray.Versions{}, 7), "the head's version of Python and the head's version of Ray:")
}

func TestSessionRelaysOnlyWithACertificateThatItCanRead(t *testing.T) {
	authority, err := pki.NewAuthority("c", nil, time.Now())
	require.NoError(t, err)
	files, err := authority.Issue(pki.Names{DNS: []string{"localhost"}}, time.Hour, time.Now())
	require.NoError(t, err)
	ownSetUp := func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).Env = []corev1.EnvVar{{Name: "RAY_USE_TLS", Value: "1"}}
	}

	for name, test := range map[string]struct {
		edit    fixture.Edit
		files   pki.Files
		relayed bool
		said    string
	}{
		"no TLS":     {edit: fixture.Token, said: "^$"},
		"TLS":        {edit: fixture.TLS, files: files, relayed: true, said: "^$"},
		"damaged":    {edit: fixture.TLS, said: "RAY_USE_TLS=1.*Secret ray-worker-secret-c cannot be used"},
		"own set-up": {edit: ownSetUp, said: "of its own.*RAY_USE_TLS=1"},
	} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "ray-worker-secret-c"}, Data: test.files}
		streams, _, _, said := genericiooptions.NewTestIOStreams()
		a := &app{IOStreams: streams, client: kubernetes(t, secret)}
		cluster := fixture.Cluster(test.edit)

		assert.Equal(t, test.relayed, a.canRelayWithTLS(t.Context(), cluster, a.postureOf(t.Context(), cluster)), name)
		assert.Regexp(t, test.said, said.String(), name)
	}
}
