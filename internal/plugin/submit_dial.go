package plugin

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/heliostat/heliostat/internal/ray"
)

// kubeRayTunnel is where the tunnel of KubeRay's plugin ends. Scripts that name it get this plugin's own tunnel.
const kubeRayTunnel = "http://localhost:8265"

func (s *submission) newLink() (*dashboardLink, error) {
	headers, err := parseHeaders(s.headers)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := parseVerify(s.verify)
	if err != nil {
		return nil, err
	}

	session := ray.Session{
		Headers:   headers,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig},
	}
	return &dashboardLink{app: s.app, session: session, address: s.directURL(), verbose: s.verbose}, nil
}

func parseHeaders(text string) (http.Header, error) {
	headers := http.Header{}
	if text == "" {
		return headers, nil
	}

	var values map[string]string
	if err := json.Unmarshal([]byte(text), &values); err != nil {
		return nil, errors.New(`--headers is not a JSON object of strings: write it as in {"Cookie": "a=b"}`)
	}
	for name, value := range values {
		headers.Set(name, value)
	}
	return headers, nil
}

// parseVerify takes true, false, or the path of a file or directory of CAs.
func parseVerify(verify string) (*tls.Config, error) {
	switch strings.ToLower(verify) {
	case "true":
		return &tls.Config{}, nil
	case "false":
		return &tls.Config{InsecureSkipVerify: true}, nil
	}

	authorities := x509.NewCertPool()
	inDirectory, _ := filepath.Glob(filepath.Join(verify, "*"))
	for _, path := range append(inDirectory, verify) {
		text, _ := os.ReadFile(path)
		authorities.AppendCertsFromPEM(text)
	}
	if authorities.Equal(x509.NewCertPool()) {
		return nil, fmt.Errorf("--verify %s holds no certificate: give true, false, or a file or directory of CAs", verify)
	}
	return &tls.Config{RootCAs: authorities}, nil
}

// directURL is empty if the dashboard is to be reached through a tunnel.
func (o *submitOptions) directURL() string {
	address := strings.TrimSuffix(o.address, "/")
	if address == kubeRayTunnel {
		return ""
	}
	return address
}
