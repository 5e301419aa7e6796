package children

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

type edits = []fixture.Edit

func newCluster(spec edits) Facts {
	cluster := fixture.Cluster(spec...)
	cluster.UID = "0123456789"
	return OfNewCluster(cluster, config.Default())
}

// running gives the facts of a cluster that has all its children, a head and a worker.
func running(spec edits) Facts {
	f := newCluster(spec)
	f.HasHeadService = true
	for _, group := range rayspec.Groups(&f.Builder.Cluster.Spec) {
		f.Pods = append(f.Pods, f.Builder.Pod(group, desired.Slot{Suffix: "a"}))
	}
	existing := map[ID]client.Object{}
	for _, child := range List(f) {
		existing[IDOf(child.Object)] = child.Object
	}
	f.Existing = existing
	return f
}

// editedTo changes the spec under the running pods, which keep their posture.
func (f Facts) editedTo(spec edits) Facts {
	f.Builder.Cluster = newCluster(spec).Builder.Cluster
	return f
}

func names(objects []client.Object) []string {
	var listed []string
	for _, object := range objects {
		listed = append(listed, apply.KindOf(object)+"/"+object.GetName())
	}
	return listed
}

func listed(f Facts) []string {
	var objects []client.Object
	for _, child := range List(f) {
		objects = append(objects, child.Object)
	}
	return names(objects)
}

func surplus(f Facts) []string { return names(Surplus(f.Existing, List(f))) }

func TestListOfANewCluster(t *testing.T) {
	subdomain := func(c *rayv1.RayCluster) { fixture.Workers(c).Template.Spec.Subdomain = "tpu" }
	nodePort := func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.ServiceType = corev1.ServiceTypeNodePort }
	ownToken := func(c *rayv1.RayCluster) { c.Spec.AuthOptions = &rayv1.AuthOptions{SecretName: new("c")} }
	byName := fixture.PodFQDN(rayv1.PodFQDNRegister)
	for name, test := range map[string]struct {
		spec edits
		// besides the head Service
		want []string
	}{
		"plain":            {nil, nil},
		"autoscaler":       {edits{fixture.Autoscaler("")}, []string{"ServiceAccount/c", "Role/c", "RoleBinding/c"}},
		"token":            {edits{fixture.Token}, []string{"Secret/c"}},
		"the user's token": {edits{ownToken}, nil},
		"ingress":          {edits{fixture.Ingress(rayv1.IngressOptions{})}, []string{"Ingress/c-head-ingress"}},
		"rocksdb":          {edits{fixture.RocksDB(rayv1.GcsStorage{})}, []string{"PersistentVolumeClaim/c-gcs-pvc"}},
		"the user's claim": {edits{fixture.RocksDB(rayv1.GcsStorage{ClaimName: "mine"})}, nil},
		"a subdomain":      {edits{byName, subdomain}, []string{"Service/c-headless", "Service/tpu"}},
		"a head Service that cannot name the head": {edits{byName, nodePort}, []string{"Service/c-head-dns", "Service/c-headless"}},
		"TLS": {edits{fixture.TLS}, []string{
			"Service/c-headless", "Secret/c-ca-secret-01234567", "Secret/ray-head-secret-c", "Secret/ray-worker-secret-c",
		}},
		"cert-manager": {edits{fixture.CertManager("")}, []string{
			"Service/c-headless", "Issuer/ray-selfsigned-issuer-c", "Certificate/ray-ca-certificate-c", "Issuer/ray-ca-issuer-c",
			"Certificate/ray-head-cert-c", "Certificate/ray-worker-cert-c",
		}},
		"the user's issuer": {edits{fixture.CertManager("mine")}, []string{
			"Service/c-headless", "Certificate/ray-head-cert-c", "Certificate/ray-worker-cert-c",
		}},
	} {
		assert.Equal(t, append([]string{"Service/c-head-svc"}, test.want...), listed(newCluster(test.spec)), name)
		assert.Empty(t, surplus(running(test.spec)), name)
	}
}

func TestSuspendedClusterHasNoGang(t *testing.T) {
	f := newCluster(nil)
	f.Builder.Config.BatchScheduler = config.Volcano
	assert.Contains(t, listed(f), "PodGroup/ray-c-pg")
	f.Suspended = true
	assert.NotContains(t, listed(f), "PodGroup/ray-c-pg")
}

func TestDroppedChildrenStayWhilePodsNeedThem(t *testing.T) {
	renameHeadService := func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.HeadService = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "other"}}
	}
	noWorkers := func(c *rayv1.RayCluster) { c.Spec.WorkerGroupSpecs = nil }
	for name, test := range map[string]struct {
		before, after         edits
		withPods, withoutPods int
	}{
		"an ingress goes at once":  {edits{fixture.Ingress(rayv1.IngressOptions{})}, nil, 1, 1},
		"all policies go at once":  {edits{fixture.DenyAll}, nil, 2, 2},
		"a removed group's policy": {edits{fixture.DenyAll}, edits{fixture.DenyAll, noWorkers}, 0, 1},
		"the autoscaler's access":  {edits{fixture.Autoscaler("")}, nil, 0, 3},
		"the former head Service":  {nil, edits{renameHeadService}, 0, 1},
		"the certificates":         {edits{fixture.TLS}, nil, 0, 4},
		"the token stays for good": {edits{fixture.Token}, nil, 0, 0},
	} {
		f := running(test.before).editedTo(test.after)
		f.PodsFromEarlierSpec = true
		assert.Len(t, surplus(f), test.withPods, name)

		restarted := newCluster(test.after)
		restarted.Existing = f.Existing
		assert.Len(t, surplus(restarted), test.withoutPods, name)
	}
}

func TestIngressStaysUntilItsRouteExists(t *testing.T) {
	f := running(edits{fixture.Ingress(rayv1.IngressOptions{})})
	f.UsesRoutes = true
	assert.Empty(t, surplus(f))

	route := f.Builder.Route()
	f.Existing[IDOf(route)] = route
	assert.Equal(t, []string{"Ingress/c-head-ingress"}, surplus(f))
}

func TestHeadServiceKeepsTheRunningHeadsName(t *testing.T) {
	nodePort := func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.ServiceType = corev1.ServiceTypeNodePort }
	f := running(edits{fixture.TLS}).editedTo(edits{fixture.TLS, nodePort})
	assert.Equal(t, Kept, List(f)[0].Upkeep)

	f.HasHeadService = false
	remade := List(f)[0]
	assert.Equal(t, HeadService, remade.Upkeep)
	assert.True(t, desired.NamesItsPods(remade.Object.(*corev1.Service)))
}

func TestPodThatGoesByIPHasACertificateForAsLongAsItExists(t *testing.T) {
	f := running(edits{fixture.TLS, fixture.Autoscaler(rayv1.AutoscalerV1)})
	f.Pods[1].DeletionTimestamp = new(metav1.Now())
	assert.Empty(t, surplus(f))
	f.Pods = f.Pods[:1]
	assert.Equal(t, []string{"Secret/ray-tls-c-small-worker-a"}, surplus(f))
}

func TestCertificateKeepsItsNamesWhileTheySuffice(t *testing.T) {
	f := newCluster(edits{fixture.CertManager("")})
	leaf := Leaf{Leaf: f.Builder.WorkerLeaf(nil)}
	withIPs := func(ips ...string) Leaf {
		with := leaf
		with.Names = leaf.Names.With(pki.Names{IPs: ips})
		return with
	}
	stored := f.Builder.Certificate(withIPs("127.0.0.2", "127.0.0.3").Leaf)
	f.Existing = map[ID]client.Object{IDOf(stored): stored}

	assert.Equal(t, []string{"127.0.0.1", "127.0.0.2", "127.0.0.3"}, f.namesToAskFor(withIPs("127.0.0.2")).IPs)
	assert.Equal(t, []string{"127.0.0.1", "127.0.0.4"}, f.namesToAskFor(withIPs("127.0.0.4")).IPs)
	assert.Equal(t, []string{"127.0.0.1"}, f.namesToAskFor(leaf).IPs)
}
