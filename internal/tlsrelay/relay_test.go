package tlsrelay

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/pki"
)

// newClusterConfig has a certificate of a new CA.
func newClusterConfig(t *testing.T) *tls.Config {
	authority, err := pki.NewAuthority("c", nil, time.Now())
	require.NoError(t, err)
	files, err := authority.Issue(pki.Names{DNS: []string{"localhost"}}, time.Hour, time.Now())
	require.NoError(t, err)
	config, err := ClientConfig(files)
	require.NoError(t, err)
	return config
}

// startRelay puts a relay before a server that demands a certificate and HTTP/2, as Ray's does.
func startRelay(t *testing.T, ofServer, ofRelay *tls.Config) (address string, reports <-chan error) {
	certificate, err := ofServer.GetClientCertificate(nil)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.TLS.NegotiatedProtocol)
	}))
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{*certificate},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    ofServer.RootCAs,
	}
	server.StartTLS()
	t.Cleanup(server.Close)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	reported := make(chan error, 10)
	relay := Relay{
		Server: server.Listener.Addr().String(),
		Config: func(context.Context) (*tls.Config, error) { return ofRelay, nil },
		Report: func(err error) { reported <- err },
	}
	go relay.Serve(t.Context(), listener)
	return listener.Addr().String(), reported
}

func fetch(url string, own *tls.Config) (string, error) {
	transport := &http.Transport{TLSClientConfig: own, Protocols: &http.Protocols{}}
	transport.Protocols.SetHTTP2(true)
	transport.Protocols.SetUnencryptedHTTP2(true)
	response, err := (&http.Client{Transport: transport}).Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

func TestAPlainClientReachesAServerThatDemandsTLS(t *testing.T) {
	config := newClusterConfig(t)
	address, _ := startRelay(t, config, config)
	answer, err := fetch("http://"+address, nil)
	require.NoError(t, err)
	assert.Equal(t, "h2", answer)
}

func TestAClientWithItsOwnCertificateIsPassedThrough(t *testing.T) {
	config := newClusterConfig(t)
	address, _ := startRelay(t, config, newClusterConfig(t))
	answer, err := fetch("https://"+address, config.Clone())
	require.NoError(t, err)
	assert.Equal(t, "h2", answer)
}

func TestAServerOfAnotherCAIsRefused(t *testing.T) {
	address, reports := startRelay(t, newClusterConfig(t), newClusterConfig(t))
	_, err := fetch("http://"+address, nil)
	require.Error(t, err)
	assert.ErrorContains(t, <-reports, "unknown authority")
}
