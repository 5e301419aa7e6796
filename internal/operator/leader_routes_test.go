package operator

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/internal/fence"
	"github.com/heliostat/heliostat/internal/ray"
)

func TestAProxysConnectionCanBeWatchedBehindTheFence(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("success"))
	}))
	defer proxy.Close()
	fenced := routes{apiServer: &rest.Config{}, pods: ray.DirectHTTP().Transport}.behind(fence.New())
	client := ray.Client{HTTP: &http.Client{Transport: fenced.pods}, Dashboard: ray.Dashboard{URL: proxy.URL}}

	connection, err := client.ProbeProxy(t.Context(), time.Minute)
	require.NoError(t, err)
	require.NotNil(t, connection)

	proxy.CloseClientConnections()
	select {
	case <-connection.Ended():
	case <-time.After(10 * time.Second):
		t.Fatal("the end of the connection went unnoticed")
	}
}
