package historyclient

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/test/fake/fakehistory"
)

var morning = time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)

// rig has the sample runs in the namespace ml.
type rig struct {
	*fakehistory.History
	fakehistory.Samples
	t   *testing.T
	url string
	// elsewhere answers what is not for the history, and strays has the paths of those requests.
	elsewhere http.HandlerFunc
	strays    []string
}

func newRig(t *testing.T) *rig {
	r := &rig{History: fakehistory.New(t), t: t, elsewhere: http.NotFound}
	r.Samples = r.AddSamples("ml", morning)
	server := httptest.NewServer(r.Before(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.strays = append(r.strays, request.Method+" "+request.URL.Path)
		r.elsewhere(w, request)
	})))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *rig) as(user string) *Client {
	client, err := New(&rest.Config{Host: r.url, BearerToken: user})
	require.NoError(r.t, err)
	return client
}

func (r *rig) tryList(namespace string) error {
	_, err := r.as("member").List(r.t.Context(), namespace, history.Query{})
	return err
}

func (r *rig) editSecret(edit func(*corev1.Secret)) {
	require.NoError(r.t, r.tryList("ml"))
	secret := r.Secrets.Get("ml", historyapi.RecordsSecret)
	edit(secret)
	r.Secrets.Put(secret)
}

func (r *rig) read(client *Client, number int, part Part) (string, error) {
	body, err := client.Open(r.t.Context(), r.Succeeded, 1, history.File{Number: number}, part)
	if err != nil {
		return "", err
	}
	defer body.Close()
	content, err := io.ReadAll(body)
	return string(content), err
}

func TestEachPartOfAQueryReachesTheStore(t *testing.T) {
	r := newRig(t)
	for want, query := range map[string]history.Query{
		"notebook report-29012345 train": {},
		"notebook train":                 {Owner: "alice", Outcomes: []history.Outcome{history.Failed, history.Stopped}},
		"notebook report-29012345":       {Since: morning.Add(-6 * time.Hour)},
		"report-29012345 train":          {Kind: "RayJob"},
		"report-29012345":                {Offset: 1, Limit: 1},
		"train":                          {Until: morning.Add(-6 * time.Hour).In(time.FixedZone("", 3600))},
		"notebook":                       {Search: "IMAGE 2.54.0-typo"},
		"":                               {Name: "a&b=c"},
	} {
		runs, err := r.as(fakehistory.Viewer).List(t.Context(), "ml", query)
		require.NoError(t, err)
		var names []string
		for _, run := range runs.Items {
			names = append(names, run.Name)
		}
		assert.Equal(t, want, strings.Join(names, " "))
	}
}

func TestARunIsReadWhole(t *testing.T) {
	r := newRig(t)
	client := r.as("member")

	record, err := client.Get(t.Context(), r.Failed)
	require.NoError(t, err)
	assert.Equal(t, "OutOfMemory", record.Attempts[1].Cause)
	objects, err := client.Objects(t.Context(), r.Failed)
	require.NoError(t, err)
	assert.Contains(t, string(objects.Items[0]), `"kind":"RayJob"`)
	tasks, err := Items[history.Task](t.Context(), client, r.Failed, 2, history.Tasks, Page{})
	require.NoError(t, err)
	assert.Len(t, tasks.Items, 242)
	found, err := client.Search(t.Context(), r.Failed, 2, history.File{Number: 1}, "traceback", 0)
	require.NoError(t, err)
	assert.EqualValues(t, fakehistory.FailedLogSteps+3, found.Items[0].Line)

	for want, part := range map[string]Part{fakehistory.SucceededLog: {}, "30": {Offset: 8, Length: 2}, "Wrote report.html\n": {TailLines: 1}} {
		content, err := r.read(client, 1, part)
		require.NoError(t, err)
		assert.Equal(t, want, content)
	}
}

func TestRightsDecideWhatIsRead(t *testing.T) {
	r := newRig(t)
	output, err := r.read(r.as("member"), 2, Part{})
	require.NoError(t, err)
	assert.Equal(t, fakehistory.SucceededOutput, output)

	_, err = r.read(r.as(fakehistory.Viewer), 2, Part{})
	assert.True(t, apierrors.IsForbidden(err))
	require.ErrorContains(t, err, "get its Secret ray-history-output")
	_, err = r.read(r.as(fakehistory.Outsider), 1, Part{})
	assert.True(t, apierrors.IsForbidden(err))
	_, err = r.as(fakehistory.Viewer).Namespaces(t.Context())
	assert.ErrorContains(t, err, "name one namespace")
}

func TestAClientOutlivesARestart(t *testing.T) {
	r := newRig(t)
	client := r.as("member")
	_, err := r.read(client, 2, Part{})
	require.NoError(t, err)

	r.Stop()
	_, err = r.read(client, 2, Part{})
	assert.True(t, apierrors.IsServiceUnavailable(err), err)
	r.Restart()
	_, err = r.read(client, 2, Part{})
	assert.NoError(t, err)
}

func TestWhatIsMissingIsToldApart(t *testing.T) {
	r := newRig(t)
	require.ErrorIs(t, r.tryList("empty"), ErrNoHistory)
	assert.True(t, apierrors.IsBadRequest(r.tryList("")))
	for _, id := range []string{"gone-12345678", "", "..", "../../../../../secrets", "a?b"} {
		_, err := r.as("member").Get(t.Context(), history.Key{Namespace: "ml", ID: id})
		require.ErrorIs(t, err, ErrNotFound, id)
		require.NotErrorIs(t, err, ErrNoHistory)
	}
	assert.Empty(t, r.strays)
}

func TestAForeignSecretIsNoHistory(t *testing.T) {
	r := newRig(t)
	r.AddSamples("other", morning)
	r.editSecret(func(secret *corev1.Secret) { secret.Type = corev1.SecretTypeOpaque })

	require.ErrorIs(t, r.tryList("ml"), ErrNoHistory)
	namespaces, err := r.as("member").Namespaces(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"other"}, namespaces)
}

func TestAnEditedSecretCannotChooseThePath(t *testing.T) {
	for key, value := range map[string]string{
		"service":   "admin:80/proxy/shutdown?",
		"namespace": "../../../apis",
		"ticket":    "a\r\nImpersonate-User: root",
	} {
		r := newRig(t)
		r.editSecret(func(secret *corev1.Secret) { secret.Data[key] = []byte(value) })
		require.ErrorContains(t, r.tryList("ml"), "is damaged")
		assert.Empty(t, r.strays)
	}
}

func TestAnotherServiceIsNeitherFollowedNorQuoted(t *testing.T) {
	for _, code := range []int{http.StatusOK, http.StatusFound, http.StatusUnauthorized, http.StatusInternalServerError} {
		r := newRig(t)
		r.editSecret(func(secret *corev1.Secret) { secret.Data["service"] = []byte("other") })
		r.elsewhere = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/api/v1/namespaces")
			w.WriteHeader(code)
			_, _ = io.WriteString(w, `{"message": "private"}`)
		}

		err := r.tryList("ml")
		assert.True(t, apierrors.IsServiceUnavailable(err), err)
		assert.NotContains(t, err.Error(), "private")
		assert.Equal(t, []string{"GET /api/v1/namespaces/heliostat/services/https:other:8443/proxy/history/ml/"}, r.strays)
	}
}

func TestSecretsThatARemovedRecorderLeftAreNoHistory(t *testing.T) {
	r := newRig(t)
	r.editSecret(func(secret *corev1.Secret) { secret.Data["service"] = []byte("removed") })
	require.ErrorIs(t, r.tryList("ml"), ErrNoHistory)

	r.elsewhere = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }
	require.ErrorContains(t, r.tryList("ml"), "history.callerGroups")
	expired := r.Secrets.Get("ml", historyapi.RecordsSecret)
	expired.Data["expires"] = []byte("2020-01-01T00:00:00Z")
	r.Secrets.Put(expired)
	assert.ErrorIs(t, r.tryList("ml"), ErrNoHistory)
}
