package released

import (
	"context"
	"flag"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/driver"
)

var (
	operatorBinary = flag.String("operator", "", "The release's operator, built.")
	checkout       = flag.String("checkout", "", "A checkout of the release, for its CRDs and examples.")
	outDirectory   = flag.String("out", "", "The directory to write the recordings to.")
)

var recordedKinds = [][2]string{
	{"ray.io/v1", "RayCronJob"}, {"ray.io/v1", "RayJob"}, {"ray.io/v1", "RayService"}, {"ray.io/v1", "RayCluster"},
	{"v1", "Pod"}, {"v1", "Service"}, {"v1", "Secret"}, {"v1", "ConfigMap"},
	{"v1", "ServiceAccount"}, {"v1", "PersistentVolumeClaim"},
	{"batch/v1", "Job"}, {"policy/v1", "PodDisruptionBudget"}, {"discovery.k8s.io/v1", "EndpointSlice"},
	{"networking.k8s.io/v1", "Ingress"}, {"networking.k8s.io/v1", "NetworkPolicy"},
	{"rbac.authorization.k8s.io/v1", "Role"}, {"rbac.authorization.k8s.io/v1", "RoleBinding"},
	{"gateway.networking.k8s.io/v1", "Gateway"}, {"gateway.networking.k8s.io/v1", "HTTPRoute"},
	{"cert-manager.io/v1", "Issuer"}, {"cert-manager.io/v1", "Certificate"},
}

// TestRecord is the recorder, which hack/record-release.sh runs.
func TestRecord(t *testing.T) {
	if *operatorBinary == "" {
		t.Skip("hack/record-release.sh runs this, to record a release")
	}
	log.SetLogger(logr.Discard())
	require.NoError(t, os.MkdirAll(*outDirectory, 0o755))
	admin, kubeconfig := startAPIServer(t)

	for name, scenario := range allScenarios(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRecorder(t, admin)
			stopOperator := r.startOperator(kubeconfig, scenario.flags)
			stopWorld := r.startWorld()

			scenario.play(r)
			time.Sleep(3 * time.Second) // the operator holds minor changes of status back for a moment
			stopOperator()
			stopWorld()
			r.save(filepath.Join(*outDirectory, name+".jsonl"), scenario.flags)
		})
	}
}

func startAPIServer(t *testing.T) (admin client.Client, kubeconfig string) {
	server := &envtest.Environment{
		CRDDirectoryPaths:     []string{filepath.Join(*checkout, "config", "crd")},
		ErrorIfCRDPathMissing: true,
		UseExistingCluster:    new(false),
		CRDs: []*apiextensionsv1.CustomResourceDefinition{
			standIn("gateway.networking.k8s.io", "Gateway"),
			standIn("gateway.networking.k8s.io", "HTTPRoute"),
			standIn("cert-manager.io", "Issuer"),
			standIn("cert-manager.io", "Certificate"),
		},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: 2 * time.Minute},
		ControlPlaneStartTimeout: 2 * time.Minute,
	}
	server.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "127.96.0.0/16")
	connection, err := server.Start()
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Stop() })

	admin, err = driver.NewClient(connection)
	require.NoError(t, err)
	// A network policy names the API server by this slice. Its address is reserved for documentation, and is never dialled.
	require.NoError(t, admin.Create(t.Context(), &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kubernetes"},
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.10"}}},
		Ports:       []discoveryv1.EndpointPort{{Port: new(int32(6443))}},
	}))

	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, server.KubeConfig, 0o600))
	return admin, kubeconfig
}

// standIn is a schemaless CRD for another project's kind.
func standIn(group, kind string) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	anything := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{
			Name:        plural + "." + group,
			Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved"},
		},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Scope: apiextensionsv1.NamespaceScoped,
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name:         "v1",
				Served:       true,
				Storage:      true,
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: anything},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}
}

// recorder plays one scenario, in a namespace with an operator of its own.
type recorder struct {
	*driver.Driver
	world *World
	// startsLeft is how many more pods may start. The rest stay Pending.
	startsLeft atomic.Int32
}

func newRecorder(t *testing.T, admin client.Client) *recorder {
	r := &recorder{Driver: driver.New(t, admin, 3*time.Minute, nil)}
	r.startsLeft.Store(1000)
	r.world = &World{
		Client:      admin,
		Namespace:   r.Namespace,
		JobDuration: time.Hour,
		MayStart:    func(*corev1.Pod) bool { return r.startsLeft.Add(-1) >= 0 },
		HeadStarted: r.listen,
	}
	return r
}

// listen answers on the ports of the dashboard and of Serve, at a simulated pod's loopback address.
func (r *recorder) listen(address string, head *Head) {
	for _, port := range []string{"8265", "8000"} {
		listener, err := net.Listen("tcp", net.JoinHostPort(address, port))
		if !assert.NoError(r.T, err) {
			return
		}
		server := &http.Server{Handler: head}
		go func() { _ = server.Serve(listener) }()
		context.AfterFunc(r.T.Context(), func() { _ = server.Close() })
	}
}

func (r *recorder) startOperator(kubeconfig string, flags []string) (stop func()) {
	operator := exec.Command(*operatorBinary,
		"--watch-namespace="+r.Namespace, "--enable-leader-election=false", "--metrics-addr=0", "--health-probe-bind-address=0")
	operator.Args = append(operator.Args, flags...)
	operator.Env = []string{"KUBECONFIG=" + kubeconfig}
	operator.Stderr = r.T.Output()
	require.NoError(r.T, operator.Start())

	stop = sync.OnceFunc(func() {
		assert.NoError(r.T, operator.Process.Signal(syscall.SIGTERM))
		assert.NoError(r.T, operator.Wait())
	})
	r.T.Cleanup(stop)
	return stop
}

func (r *recorder) startWorld() (stop func()) {
	ctx, cancel := context.WithCancel(r.T.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			r.world.Step(ctx)
			time.Sleep(500 * time.Millisecond)
		}
	})

	stop = func() {
		cancel()
		running.Wait()
	}
	r.T.Cleanup(stop)
	return stop
}

func (r *recorder) save(path string, flags []string) {
	recording := &Recording{
		Format:    Format,
		StoppedAt: time.Now().UTC().Truncate(time.Second),
		Namespace: r.Namespace,
		Flags:     flags,
		Heads:     r.world.HeadStates(),
		Objects:   r.objects(),
	}
	encoded, err := recording.Encode()
	require.NoError(r.T, err)

	text := string(encoded)
	for _, server := range config.ReadNameservers("/etc/resolv.conf") {
		text = strings.ReplaceAll(text, server.String()+"/", Nameserver+"/")
	}
	require.NoError(r.T, os.WriteFile(path, []byte(text), 0o644))
}

func (r *recorder) objects() []*unstructured.Unstructured {
	apiServers := &unstructured.Unstructured{}
	apiServers.SetGroupVersionKind(discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice"))
	key := client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}
	require.NoError(r.T, r.Client.Get(r.T.Context(), key, apiServers))

	objects := []*unstructured.Unstructured{apiServers}
	for _, kind := range recordedKinds {
		found, err := r.world.ListKind(r.T.Context(), kind[0], kind[1])
		require.NoError(r.T, err)
		for i := range found {
			objects = append(objects, &found[i])
		}
	}
	for _, object := range objects {
		object.SetManagedFields(nil) // they are bulky, and the operator's cache drops them
	}
	return objects
}
