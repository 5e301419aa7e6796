package integration

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clientconfig "sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/operator"
)

// beOperator is the variable that makes the test binary an operator, which saves building one.
const beOperator = "HELIOSTAT_TEST_BE_OPERATOR"

var operatorProgram = flag.String("operator", os.Args[0], "The program for the tests that run the operator as a process.")

func runAsOperator() (exitCode int) {
	cfg, err := config.Load(flag.CommandLine, os.Args[1:], os.Getenv)
	if err == nil {
		err = operator.Run(signals.SetupSignalHandler(), clientconfig.GetConfigOrDie(), cfg)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// process is an operator that can be sent signals. It competes for the lease in the harness's namespace.
type process struct {
	command *exec.Cmd
	// exited is closed once output and the exit code can be read.
	exited chan struct{}
	output strings.Builder
	// podsLag keeps all further news of pods from the process.
	podsLag atomic.Bool

	mutex  sync.Mutex
	writes []string
}

func (h *harness) startProcess() *process {
	p := &process{exited: make(chan struct{})}
	p.command = exec.CommandContext(h.T.Context(), *operatorProgram,
		"--kubeconfig="+h.kubeconfigFor(p),
		"--watch-namespace="+h.Namespace,
		"--leader-election-namespace="+h.Namespace,
		"--metrics-addr=0",
		"--health-probe-bind-address=0",
	)
	p.command.Env = append(os.Environ(), beOperator+"=true")
	p.command.Stderr = &p.output
	require.NoError(h.T, p.command.Start())

	go func() {
		_ = p.command.Wait()
		close(p.exited)
	}()
	h.T.Cleanup(func() { <-p.exited })
	return p
}

// kubeconfigFor is the path of a file that leads a process to the API server, by way of a proxy of its own.
func (h *harness) kubeconfigFor(p *process) string {
	connection := rest.CopyConfig(adminREST)
	connection.Impersonate.UserName = h.Namespace
	address, err := url.Parse(connection.Host)
	require.NoError(h.T, err)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(connection)
	require.NoError(h.T, err)

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		p.record(request)
		if request.URL.Query().Has("watch") && strings.HasSuffix(request.URL.Path, "/pods") {
			response = laggingWatch{ResponseWriter: response, lags: &p.podsLag}
		}
		proxy.ServeHTTP(response, request)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	h.T.Cleanup(server.Close)

	path := filepath.Join(h.T.TempDir(), "kubeconfig")
	require.NoError(h.T, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL, InsecureSkipTLSVerify: true}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}, path))
	return path
}

type laggingWatch struct {
	http.ResponseWriter
	lags *atomic.Bool
}

func (w laggingWatch) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w laggingWatch) Write(events []byte) (int, error) {
	if w.lags.Load() {
		return len(events), nil
	}
	return w.ResponseWriter.Write(events)
}

func (p *process) record(request *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if request.Method != http.MethodGet {
		p.writes = append(p.writes, request.Method+" "+request.URL.Path)
	}
}

// sent lists the writes that have arrived from the process, those to the lease included.
func (p *process) sent() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.writes)
}

func (h *harness) signal(p *process, signal syscall.Signal) {
	require.NoError(h.T, p.command.Process.Signal(signal))
}
