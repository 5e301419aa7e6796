package apiserver

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestConsoleImportsTheOneClassificationOfReasons(t *testing.T) {
	send := asPlugin(t, http.NotFound)

	// A browser sends no token when it imports a module.
	answer := send("GET", local+"/assets/reasons.js", "Authorization", "")
	require.Equal(t, http.StatusOK, answer.Code)
	assert.Contains(t, answer.Header().Get("Content-Type"), "text/javascript")

	literal, found := strings.CutPrefix(answer.Body.String(), "export const classes = ")
	require.True(t, found)
	var classes map[string]reasons.Class
	require.NoError(t, json.Unmarshal([]byte(strings.TrimSuffix(literal, ";\n")), &classes))
	assert.Equal(t, reasons.Classes(), classes)

	kinds := send("GET", local+"/assets/kinds.js").Body.String()
	assert.Contains(t, kinds, `import { classes } from "./reasons.js";`)
}

func TestLiveLogUsesTheTokenOfTheRunningHead(t *testing.T) {
	// The spec names a new Secret, but the head still runs with the old one.
	cluster := fixture.Cluster(fixture.Token)
	cluster.Namespace = "n"
	cluster.UID = "cluster-uid"
	cluster.Spec.AuthOptions.SecretName = new("new")
	cluster.Status.Head.PodName = "head"

	head := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Annotations:     map[string]string{rayv1.AnnotationPosture: rayspec.Posture{TokenSecret: "old"}.String()},
		OwnerReferences: []metav1.OwnerReference{{UID: cluster.UID, Controller: new(true)}},
	}}
	job := &rayv1.RayJob{
		ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "j"},
		Status:     rayv1.RayJobStatus{JobID: "id", JobStatus: "RUNNING", RayClusterName: "c"},
	}
	secret := func(token string) *corev1.Secret {
		return &corev1.Secret{Data: map[string][]byte{desired.TokenKey: []byte(token + "\n")}}
	}
	answerWith := func(object any) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _ = reply(w, object) }
	}
	forbid := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }

	for name, test := range map[string]struct {
		headPod http.HandlerFunc
		token   string
	}{
		"the caller may read the head": {headPod: answerWith(head), token: "old-token"},
		"the caller may not":           {headPod: forbid, token: "new-token"},
		"the head is gone":             {headPod: http.NotFound, token: "new-token"},
		"the pod is someone else's":    {headPod: answerWith(&corev1.Pod{}), token: "new-token"},
	} {
		t.Run(name, func(t *testing.T) {
			kubernetes := http.NewServeMux()
			kubernetes.Handle("/apis/ray.io/v1/namespaces/n/rayjobs/j", answerWith(job))
			kubernetes.Handle("/apis/ray.io/v1/namespaces/n/rayclusters/c", answerWith(cluster))
			kubernetes.Handle("/api/v1/namespaces/n/pods/head", test.headPod)
			kubernetes.Handle("/api/v1/namespaces/n/secrets/old", answerWith(secret("old-token")))
			kubernetes.Handle("/api/v1/namespaces/n/secrets/new", answerWith(secret("new-token")))
			kubernetes.HandleFunc("/api/v1/namespaces/n/services/", func(w http.ResponseWriter, request *http.Request) {
				assert.Equal(t, "Bearer "+test.token, request.Header.Get("X-Ray-Authorization"))
				if strings.HasSuffix(request.URL.Path, "/logs/file") {
					_, _ = io.WriteString(w, "hello")
					return
				}
				_, _ = io.WriteString(w, `{"status": "RUNNING", "driver_node_id": "node"}`)
			})

			answer := asPlugin(t, kubernetes.ServeHTTP)("GET", local+"/console/namespaces/n/rayjobs/j/log")
			require.Equal(t, http.StatusOK, answer.Code, answer.Body.String())
			assert.JSONEq(t, `{"source": "live", "log": "hello"}`, answer.Body.String())
		})
	}
}

func TestTheSharedConsoleIsToldToTakeNoSecretFromALink(t *testing.T) {
	answer := httptest.NewRecorder()
	sharedHandler(t, fakeKubernetes(), 0).ServeHTTP(answer, httptest.NewRequest("GET", "/assets/settings.js", nil))
	assert.Contains(t, answer.Body.String(), `"secretInLink":false`)
}
