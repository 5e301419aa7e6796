package raypoll

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Heads finds the way to head pods. Outside a mesh it goes to the pod itself: its Service's name could be stale in
// DNS, or drop an unready head.
type Heads struct {
	HTTP *http.Client
	// Code is shared by all pollers, so that its limits hold for the whole operator.
	Code Code

	objects apply.Applier
	config  *config.Config
	// apiServer is set if pods are reached through its proxy.
	apiServer string
}

// NewHeads reaches pods by the direct transport, or through the API server if the config says so.
func NewHeads(mgr manager.Manager, direct http.RoundTripper, cfg *config.Config) (Heads, error) {
	heads := Heads{
		HTTP:    &http.Client{Transport: direct},
		Code:    NewCode(mgr.GetAPIReader()),
		objects: apply.Applier{Client: mgr.GetClient(), Live: mgr.GetAPIReader()},
		config:  cfg,
	}
	if !cfg.UseKubernetesProxy {
		return heads, nil
	}

	address, _, err := rest.DefaultServerUrlFor(mgr.GetConfig())
	if err != nil {
		return heads, err
	}
	heads.apiServer = strings.TrimSuffix(address.String(), "/")
	heads.HTTP = mgr.GetHTTPClient()
	return heads, nil
}

// Of is the head pod that a cluster's status names, or nil.
func (h Heads) Of(ctx context.Context, cluster *rayv1.RayCluster) *corev1.Pod {
	head, _ := apply.Find[corev1.Pod](ctx, h.objects.GetCached, cluster.Namespace, cluster.Status.Head.PodName)
	return head
}

// URL leads to a port of a cluster's head.
func (h Heads) URL(cluster *rayv1.RayCluster, pod *corev1.Pod, port int32) string {
	if h.apiServer != "" {
		return fmt.Sprintf("%s/api/v1/namespaces/%s/pods/%s:%d/proxy", h.apiServer, pod.Namespace, pod.Name, port)
	}

	host := pod.Status.PodIP
	if rayspec.InMesh(&cluster.Spec) {
		host = desired.Builder{Cluster: cluster, Config: h.config}.MeshHeadName()
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// Dashboard is the address and token of a cluster's dashboard.
func (h Heads) Dashboard(ctx context.Context, cluster *rayv1.RayCluster, head *corev1.Pod) (ray.Dashboard, error) {
	if head == nil || head.Status.PodIP == "" || !metav1.IsControlledBy(head, cluster) {
		return ray.Dashboard{}, fmt.Errorf("RayCluster %s has no running head", cluster.Name)
	}

	builder := desired.Builder{Cluster: cluster, Config: h.config}
	if err := h.checkMeshName(ctx, builder); err != nil {
		return ray.Dashboard{}, err
	}

	dashboard := ray.Dashboard{URL: h.URL(cluster, head, builder.DashboardPodPort())}
	secretName := builder.HeadPosture(head).TokenSecret
	if secretName == "" {
		return dashboard, nil
	}

	secret := &corev1.Secret{}
	if err := h.objects.Get(ctx, types.NamespacedName{Namespace: cluster.Namespace, Name: secretName}, secret); err != nil {
		return dashboard, fmt.Errorf("the cluster's token cannot be read: %w", err)
	}
	dashboard.Token = desired.TokenIn(secret)
	return dashboard, nil
}

// checkMeshName fails if the head is called by the name of a Service that is not the cluster's. That name could lead
// the operator, with the token, to any host.
func (h Heads) checkMeshName(ctx context.Context, b desired.Builder) error {
	if h.apiServer != "" || !rayspec.InMesh(&b.Cluster.Spec) {
		return nil
	}

	name := b.HeadNamingServiceName()
	service, err := apply.Find[corev1.Service](ctx, h.objects.GetCached, b.Cluster.Namespace, name)
	if err != nil {
		return err
	}
	if service == nil || !metav1.IsControlledBy(service, b.Cluster) {
		return fmt.Errorf("RayCluster %s does not own a Service %s, by which a head in a mesh is called", b.Cluster.Name, name)
	}
	return nil
}
