package main

import (
	"flag"
	"log/slog"
	"time"

	"github.com/heliostat/heliostat/internal/apiv1"
)

const accountDir = "/var/run/secrets/kubernetes.io/serviceaccount/"

type settings struct {
	address         string
	rpcAddress      string
	certificateFile string
	keyFile         string
	tlsNames        string

	plainAddress    string
	plainRPCAddress string
	plainNamespaces string
	plainTokenFile  string

	kubeconfig  string
	caFile      string
	allowOrigin string
	metrics     bool
	callTimeout string
	logFile     string
}

func parseFlags() settings {
	var s settings
	flag.StringVar(&s.address, "httpPortFlag", ":8888", "The address to serve HTTPS on. Empty means none.")
	flag.StringVar(&s.rpcAddress, "rpcPortFlag", ":8887", "The address to serve gRPC on, with TLS. Empty means none.")
	flag.StringVar(&s.certificateFile, "tls-cert-file", "",
		"The certificate to serve, which is reloaded when it changes. Without it one is made at each start.")
	flag.StringVar(&s.keyFile, "tls-key-file", "", "That certificate's key.")
	flag.StringVar(&s.tlsNames, "tls-names", "localhost", "Comma-separated DNS names for the certificate that is made.")

	flag.StringVar(&s.plainAddress, "plain-http-address", "",
		"An address at which anybody may call the v1 API, with no TLS and no token.")
	flag.StringVar(&s.plainRPCAddress, "plain-rpc-address", "", "The same for gRPC.")
	flag.StringVar(&s.plainNamespaces, "plain-namespaces", "", "Comma-separated namespaces that those callers may use. They need one.")
	flag.StringVar(&s.plainTokenFile, "plain-token-file", accountDir+"token", "The token of the service account that they act as.")

	flag.StringVar(&s.kubeconfig, "kubeconfig", "",
		"Where Kubernetes is. Its credentials are not used. The default is the pod's own cluster.")
	flag.StringVar(&s.caFile, "kubernetes-ca-file", accountDir+"ca.crt", "The CA of the pod's own cluster.")
	flag.StringVar(&s.allowOrigin, "cors-allow-origin", "", "An origin whose pages may call the API, or *.")
	flag.BoolVar(&s.metrics, "collectMetricsFlag", true, "Serve /metrics.")
	flag.StringVar(&s.callTimeout, "grpc_timeout", "", "The deadline of each call to the v1 API, over gRPC or HTTP. The default is 60s.")
	flag.StringVar(&s.logFile, "logFilePath", "", "A file that gets a copy of the log.")

	// KubeRay's API server has these flags, so existing installs may pass them.
	flag.Bool("enable-api-server-v2", true, "No effect: those routes are always served.")
	flag.String("localSwaggerPath", "", "No effect.")

	flag.Parse()
	return s
}

// timeout does not stop the server over a bad value, which installs may have from when the flag had no effect.
func (s settings) timeout() time.Duration {
	if s.callTimeout == "" {
		return apiv1.DefaultTimeout
	}
	timeout, err := time.ParseDuration(s.callTimeout)
	if err != nil || timeout <= 0 {
		slog.Warn("--grpc_timeout is not a positive duration, and is ignored: write it as in 60s")
		return apiv1.DefaultTimeout
	}
	return timeout
}
