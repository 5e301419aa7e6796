package integration

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apiserver"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/internal/historyclient"
	"github.com/heliostat/heliostat/internal/historyserver"
	"github.com/heliostat/heliostat/test/fake/fakehistory"
)

// recorderTickets makes tickets with only the rights that the chart gives the recorder, in a harness's namespace.
func (h *harness) recorderTickets() *historyserver.Tickets {
	h.grant("recorder-rules")
	connection := rest.CopyConfig(adminREST)
	connection.Impersonate.UserName = h.Namespace
	service := types.NamespacedName{Namespace: h.Namespace, Name: "history"}
	return historyserver.NewTickets(kubernetes.NewForConfigOrDie(connection), service)
}

// serveRecorder gives the way to a Kubernetes whose proxy reaches a recorder. Kubernetes takes no endpoint on loopback,
// so it only authorizes each request, and the last hop is made here.
func (h *harness) serveRecorder(recorder http.Handler) *rest.Config {
	rule := rbacv1.PolicyRule{
		APIGroups:     []string{""},
		Resources:     []string{"services/proxy"},
		ResourceNames: []string{"https:history:8443"},
		Verbs:         []string{"get"},
	}
	h.Create(&rbacv1.Role{ObjectMeta: h.Meta("callers"), Rules: []rbacv1.PolicyRule{rule}})
	h.Create(&rbacv1.RoleBinding{
		ObjectMeta: h.Meta("callers"),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "callers"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "system:authenticated"}},
	})

	address, err := url.Parse(adminREST.Host)
	require.NoError(h.T, err)
	forward := httputil.NewSingleHostReverseProxy(address)
	forward.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(adminREST))
	require.NoError(h.T, err)

	prefix := "/api/v1/namespaces/" + h.Namespace + "/services/https:history:8443/proxy"
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		answer := httptest.NewRecorder()
		forward.ServeHTTP(answer, request)
		isAllowed := answer.Code != http.StatusUnauthorized && answer.Code != http.StatusForbidden
		if strings.HasPrefix(request.URL.Path, prefix) && isAllowed {
			http.StripPrefix(prefix, recorder).ServeHTTP(w, request)
			return
		}
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.WriteHeader(answer.Code)
		_, _ = io.Copy(w, answer.Body)
	}))
	h.T.Cleanup(front.Close)
	return &rest.Config{Host: front.URL}
}

func TestATeamsRolesDecideWhoReadsItsHistory(t *testing.T) {
	h := newHarness(t)
	team := newOnboardedTeam(t)
	team.onboard("")
	others := newOnboardedTeam(t)
	others.onboard("")

	stored := fakehistory.New(t)
	key := stored.AddSamples(team.Namespace, time.Now()).Succeeded
	tickets := historyserver.NewTickets(kubernetes.NewForConfigOrDie(adminREST), types.NamespacedName{Namespace: h.Namespace, Name: "history"})
	require.NoError(t, tickets.Issue(t.Context(), team.Namespace))
	require.NoError(t, tickets.Issue(t.Context(), others.Namespace))
	connection := h.serveRecorder(historyserver.New(stored.Store, tickets))

	callers, err := apiserver.BearerTokens(connection)
	require.NoError(t, err)
	handler, err := apiserver.New(apiserver.Options{Kubernetes: connection, Callers: callers})
	require.NoError(t, err)
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)

	member := team.webUser(server, "member", "ray-team-user")
	viewer := team.webUser(server, "viewer", "ray-team-viewer")
	outsider := others.webUser(server, "outsider", "ray-team-user")
	runs := "/history/" + team.Namespace + "/"
	log := runs + key.ID + "/attempts/1/files/1"
	output := runs + key.ID + "/attempts/1/files/2"

	assert.Equal(t, fakehistory.SucceededOutput, member.call(200, "GET", output, ""))
	assert.Contains(t, viewer.call(200, "GET", runs, ""), `"total":3`)
	assert.Equal(t, fakehistory.SucceededLog, viewer.call(200, "GET", log, ""))
	assert.Contains(t, viewer.call(403, "GET", output, ""), historyapi.OutputSecret)
	for _, path := range []string{runs, runs + key.ID, log, output} {
		assert.Contains(t, outsider.call(403, "GET", path, ""), "may not read the history")
	}
	assert.Contains(t, outsider.call(200, "GET", "/history/"+others.Namespace+"/", ""), `"total":0`)

	// The plugin needs no API server.
	direct, err := historyclient.New(&rest.Config{Host: connection.Host, BearerToken: viewer.token})
	require.NoError(t, err)
	record, err := direct.Get(t.Context(), key)
	require.NoError(t, err)
	assert.Equal(t, history.Succeeded, record.Outcome)

	everywhere, err := historyclient.New(adminREST)
	require.NoError(t, err)
	namespaces, err := everywhere.Namespaces(t.Context())
	require.NoError(t, err)
	assert.Subset(t, namespaces, []string{team.Namespace, others.Namespace})
}

func TestTheRecordersRightsSufficeForItsTickets(t *testing.T) {
	h := newHarness(t)
	tickets := h.recorderTickets()
	h.Eventually(func(t *assert.CollectT) { assert.NoError(t, tickets.Issue(h.T.Context(), h.Namespace)) })
	read := func() *corev1.Secret {
		secret := &corev1.Secret{}
		require.NoError(t, admin.Get(t.Context(), client.ObjectKey{Namespace: h.Namespace, Name: historyapi.RecordsSecret}, secret))
		return secret
	}

	edited := read()
	edited.Data["service"] = []byte("elsewhere")
	require.NoError(t, admin.Update(t.Context(), edited))
	require.NoError(t, tickets.Issue(t.Context(), h.Namespace))
	assert.Equal(t, "history", string(read().Data["service"]))

	require.NoError(t, admin.Delete(t.Context(), edited))
	foreign := &corev1.Secret{ObjectMeta: h.Meta(historyapi.RecordsSecret), Data: map[string][]byte{"password": []byte("mine")}}
	h.Create(foreign)
	require.ErrorIs(t, tickets.Issue(t.Context(), h.Namespace), historyapi.ErrForeignSecret)
	assert.Equal(t, foreign.ResourceVersion, read().ResourceVersion)

	// With no recorder behind the proxy, Kubernetes' own answer means that history is off.
	require.NoError(t, admin.Delete(t.Context(), foreign))
	require.NoError(t, tickets.Issue(t.Context(), h.Namespace))
	reader, err := historyclient.New(adminREST)
	require.NoError(t, err)
	_, err = reader.List(t.Context(), h.Namespace, history.Query{})
	assert.ErrorIs(t, err, historyclient.ErrNoHistory)
}
