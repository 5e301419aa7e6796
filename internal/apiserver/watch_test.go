package apiserver

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func objectAt(version string) string { return `{"metadata":{"resourceVersion":"` + version + `"}}` }

func eventAt(kind, version string) string {
	return fmt.Sprintf(`{"type":%q,"object":%s}`+"\n", kind, objectAt(version))
}

const expired = `{"type":"ERROR","object":{"kind":"Status","code":410}}` + "\n"

func watchThrough(t *testing.T, kubernetes http.HandlerFunc, query string) *httptest.ResponseRecorder {
	return asPlugin(t, kubernetes)("GET", local+jobsPath+"?watch=true&"+query)
}

func TestAWatchIsResumedWhereKubernetesClosedIt(t *testing.T) {
	kubernetes := func(w http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		assert.Equal(t, "a=b", query.Get("labelSelector"))
		pages := map[string]string{
			"":     `{"items":[` + objectAt("4") + `],"metadata":{"continue":"next","resourceVersion":"5"}}`,
			"next": `{"kind":"RayJobList","items":[` + objectAt("2") + `],"metadata":{"resourceVersion":"5"}}`,
		}
		streams := map[string]string{
			"5": eventAt("ADDED", "6") + `{"type":"MODI`,
			"6": eventAt("MODIFIED", "7") + eventAt("BOOKMARK", "9"),
			"9": expired,
		}
		if query.Has("watch") {
			_, _ = io.WriteString(w, streams[query.Get("resourceVersion")])
			return
		}
		_, _ = io.WriteString(w, pages[query.Get("continue")])
	}

	existing := eventAt("ADDED", "4") + eventAt("ADDED", "2")
	changes := eventAt("ADDED", "6") + eventAt("MODIFIED", "7")
	for query, want := range map[string]string{
		"":                  existing + changes + expired,
		"resourceVersion=5": changes + expired,
		"resourceVersion=5&allowWatchBookmarks=true": changes + eventAt("BOOKMARK", "9") + expired,
	} {
		assert.Equal(t, want, watchThrough(t, kubernetes, "labelSelector=a%3Db&"+query).Body.String(), query)
	}
}

func TestAWatchEndsOnceItsCallerHasLostTheRight(t *testing.T) {
	kubernetes := func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Get("resourceVersion") != "5" {
			fail(w, request, forbidden("no more"))
			return
		}
		_, _ = io.WriteString(w, eventAt("ADDED", "6"))
	}

	assert.Regexp(t, `ADDED.*\n.*ERROR.*no more.*403`, watchThrough(t, kubernetes, "resourceVersion=5").Body.String())
	assert.Equal(t, 403, watchThrough(t, kubernetes, "resourceVersion=6").Code)
}

func TestACallerWhoMayNotListCanStillWatch(t *testing.T) {
	kubernetes := func(w http.ResponseWriter, request *http.Request) {
		if !request.URL.Query().Has("watch") {
			fail(w, request, forbidden("no list"))
			return
		}
		_, _ = io.WriteString(w, eventAt("ADDED", "6"))
	}

	assert.Equal(t, eventAt("ADDED", "6"), watchThrough(t, kubernetes, "").Body.String())
}

func TestAQuietWatchLastsUntilItsOwnTimeout(t *testing.T) {
	t.Parallel()
	kubernetes := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_ = http.NewResponseController(w).Flush()
		time.Sleep(time.Second)
		_, _ = io.WriteString(w, eventAt("ADDED", "6"))
		_ = http.NewResponseController(w).Flush()
		<-request.Context().Done()
	})

	overBothProtocols(t, kubernetes, 300*time.Millisecond, func(t *testing.T, s shared) {
		text, err := io.ReadAll(s.open(t, jobsPath+"?watch=true&resourceVersion=5&timeoutSeconds=4"))
		require.NoError(t, err)
		assert.Equal(t, eventAt("ADDED", "6"), string(text))
	})
}

func (s shared) open(t *testing.T, path string) io.Reader {
	request, _ := http.NewRequest(http.MethodGet, s.URL+path, nil)
	request.Header.Set("Authorization", "Bearer alice")
	response, err := s.Client().Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	return response.Body
}
