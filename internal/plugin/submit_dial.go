package plugin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// kubeRayTunnel is where the tunnel of KubeRay's plugin ends. Scripts that name it get this plugin's own tunnel.
const kubeRayTunnel = "http://localhost:8265"

// newSession has all but the dashboard's URL and token, which dial fills in.
func (o *submitOptions) newSession() (ray.Session, error) {
	headers, err := parseHeaders(o.headers)
	if err != nil {
		return ray.Session{}, err
	}
	tlsConfig, err := parseVerify(o.verify)
	if err != nil {
		return ray.Session{}, err
	}
	return ray.Session{
		Headers:   headers,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig},
	}, nil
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

// dial points the session at the job's dashboard, through a new tunnel if it needs one.
func (s *submission) dial(ctx context.Context) error {
	s.hangUp()
	cluster, err := s.clusterBesideJob(ctx, s.job.Status.RayClusterName)
	if err != nil {
		return err
	}
	s.session.Token, err = s.tokenOf(ctx, cluster)
	if err != nil {
		return err
	}
	if address := s.directURL(); address != "" {
		s.session.URL = address
		return nil
	}

	ctx, s.closeTunnel = context.WithCancel(ctx)
	dashboard := portPair{remote: rayspec.Head(&cluster.Spec).Port(rayspec.DashboardPort)}
	opened, err := s.forward(ctx, cluster, io.Discard, []portPair{dashboard})
	if err != nil {
		return err
	}
	s.session.URL = fmt.Sprintf("http://%s:%d", loopback, opened.ports[0].local)
	if s.verbose {
		s.say("The dashboard is at %s", s.session.URL)
	}
	return nil
}

// clusterBesideJob reads from the job's namespace, which a file may have chosen.
func (s *submission) clusterBesideJob(ctx context.Context, name string) (*rayv1.RayCluster, error) {
	cluster := &rayv1.RayCluster{}
	err := s.client.Get(ctx, client.ObjectKey{Namespace: s.job.Namespace, Name: name}, cluster)
	return cluster, err
}

func (s *submission) hangUp() {
	if s.closeTunnel != nil {
		s.closeTunnel()
	}
}
