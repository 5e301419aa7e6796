package teamdefaults

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func sample(t *testing.T) *Defaults {
	text, err := os.ReadFile("testdata/defaults.yaml")
	require.NoError(t, err)
	defaults, warnings, err := Parse(string(text))
	require.NoError(t, err)
	require.Empty(t, warnings)
	return defaults
}

func TestParseNamesTheFieldAndTheCure(t *testing.T) {
	for text, want := range map[string]string{
		"head: {memory: 2GB}":             `head.memory "2GB" is not a valid quantity: write it as in 4Gi`,
		"worker: {cpu: -1}":               `worker.cpu "-1" is not a valid quantity`,
		"worker: {cpu: [1]}":              `worker.cpu "[1]" is not a valid quantity`,
		`worker: {cpu: "1e999999999"}`:    "worker.cpu",
		"worker: {gpu: 0.5}":              "worker.gpu \"0.5\" is not a whole number",
		"rayVersion: 2.50":                "rayVersion must be text: put it in quotes",
		"idleTimeoutSeconds: 1h":          "idleTimeoutSeconds must be a whole number",
		"ttlSecondsAfterFinished: -1":     "ttlSecondsAfterFinished is negative",
		`tls: "true"`:                     "tls must be true or false",
		"queue: a b":                      "queue \"a b\" is not a valid name",
		"serviceAccount: Ray":             "serviceAccount \"Ray\" is not a valid name",
		"image: “ray”":                    "is not an image's name",
		"tls: true\n---\nauth: true":      "several YAML documents",
		"- image":                         "is not a mapping",
		"tls: true\ntls: false":           `"tls" already set`,
		"head:\n\tcpu: 1":                 "is indented with a tab",
		"volumes: [{mountPath: data}]":    "volumes[0].mountPath \"data\" is not an absolute path",
		"volumes: [{source: {pvc: {}}}]":  "volumes[0].source needs one kind of volume",
		"volumes: [{name: a}, {name: a}]": "volumes[1] has the name or mountPath of an earlier volume",
	} {
		_, _, err := Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestParseTakesAnEmptyFile(t *testing.T) {
	for _, text := range []string{"", "# none\n", "{}", "head:\nworker: {cpu: null}\n"} {
		defaults, _, err := Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, &Defaults{}, defaults, text)
	}
}

// store answers a request for the ConfigMap.
type store struct {
	client.Reader
	data map[string]string
	err  error
}

func (s store) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	object.(*corev1.ConfigMap).Data = s.data
	return s.err
}

func TestReadFindsNoDefaultsWithoutTheConfigMapOrTheRight(t *testing.T) {
	kind := corev1.Resource("configmaps")
	for _, refusal := range []error{apierrors.NewNotFound(kind, ConfigMapName), apierrors.NewForbidden(kind, "", nil)} {
		defaults, _, err := Read(t.Context(), store{err: refusal}, "ml")
		require.NoError(t, err)
		assert.Nil(t, defaults)
	}

	_, _, err := Read(t.Context(), store{err: apierrors.NewServiceUnavailable("busy")}, "ml")
	assert.True(t, apierrors.IsServiceUnavailable(err), "an outage must not pass for no defaults")
}

func TestReadNamesTheConfigMap(t *testing.T) {
	for _, data := range []map[string]string{{Key: "tls: 3"}, {"defaults.yml": "tls: true"}} {
		_, _, err := Read(t.Context(), store{data: data}, "ml")
		_, malformed := errors.AsType[*MalformedError](err)
		assert.True(t, malformed)
		assert.ErrorContains(t, err, "ConfigMap ray-defaults in namespace ml")
	}

	defaults, warnings, err := Read(t.Context(), store{data: map[string]string{Key: "queue: a\nhead: {tpu: 1}"}}, "ml")
	require.NoError(t, err)
	assert.Equal(t, "a", defaults.Queue)
	want := `the team's defaults (ConfigMap ray-defaults in namespace ml): unknown field "head.tpu" is ignored`
	assert.Equal(t, []string{want}, warnings)
}
