package ray

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/test/fake"
)

func TestAnEmptyFileIsReadThoughRayLosesSomeAnswers(t *testing.T) {
	cluster := &fake.Cluster{Logs: fake.LogDirs{"node": fstest.MapFS{"empty": {}}}}
	lost := 0
	head := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if lost < 5 && strings.Contains(request.URL.RawQuery, "absent") {
			lost++
			request.URL.RawQuery = strings.Replace(request.URL.RawQuery, "%2Fabsent", "", 1)
		}
		cluster.Head().ServeHTTP(w, request)
	})

	assert.NoError(t, clientInMemory(head).CopyFile(t.Context(), "node", "empty", io.Discard))
	assert.Equal(t, 5, lost)
}
