package validate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// network checks how the pods reach each other, and who else can.
func (c *checker) network() {
	c.ports()
	c.serviceMesh()
	c.openReplicaPorts()
	c.ipv6()
	for _, group := range rayspec.Groups(c.spec) {
		c.hostNetwork(group)
		c.tpuLabel(group)
	}
}

func (c *checker) hostNetwork(group rayspec.Group) {
	pod := &group.Template.Spec
	if !pod.HostNetwork {
		return
	}
	path := group.Path.Child("template", "spec")

	usesNodesDNS := slices.Contains([]corev1.DNSPolicy{corev1.DNSClusterFirst, corev1.DNSDefault}, pod.DNSPolicy)
	looksUpHead := !group.IsHead() && group.Flag("address") == ""
	if usesNodesDNS && looksUpHead {
		c.Warnings.add(path.Child("dnsPolicy"),
			"is %s, under which a pod on the node's network cannot look up the head: remove it", pod.DNSPolicy)
	}
	if c.spec.NetworkPolicy != nil {
		c.Warnings.add(path.Child("hostNetwork"),
			"leaves the pods unprotected by spec.networkPolicy, and the other groups' policies refuse their calls: "+
				"remove it, or allow the nodes' addresses in those policies")
	}
	if rayspec.InMesh(c.spec) {
		c.Warnings.add(path.Child("hostNetwork"), "keeps the pods out of a service mesh: remove it, or spec.serviceMesh")
	}
}

// openReplicaPorts warns where a user could take a service for protected.
func (c *checker) openReplicaPorts() {
	isService := c.cluster.Labels[rayv1.LabelOriginKind] == rayv1.KindRayService
	protected := rayspec.TokenAuth(c.spec) || rayspec.WantsTLS(c.spec, c.config.RequireTLS)
	isolated, _ := rayspec.Restricts(c.spec)
	if isService && protected && !isolated {
		c.Warnings.add(specPath.Child("networkPolicy"),
			"does not restrict ingress, and Serve's ports have neither TLS nor the token. In recent versions of Ray each "+
				"replica opens one that runs any caller's code: set it, unless a policy of your own closes the pods")
	}
}

// fixedHeadService warns of a cron job whose runs would wait for each other's clusters.
func (c *checker) fixedHeadService(path *field.Path, cluster *rayv1.RayClusterSpec) {
	if cluster != nil && hasFixedHead(cluster) {
		c.Warnings.add(path.Child("headGroupSpec"),
			"gives the head or its Service a fixed name, address or node port, so no run can start while an earlier "+
				"run's cluster exists: remove it, or have each cluster deleted before the next tick")
	}
}

// hasFixedHead reports whether no two clusters with a spec can exist at once.
func hasFixedHead(cluster *rayv1.RayClusterSpec) bool {
	head := &cluster.HeadGroupSpec
	hasFixedName := head.Template.Name != "" || (head.HeadService != nil && head.HeadService.Name != "")
	return hasFixedName || desired.HasFixedAddress(cluster)
}

// tpuLabel warns of a label that hides TPU pods from GKE's webhook, which gives each its place in the slice.
func (c *checker) tpuLabel(group rayspec.Group) {
	name := group.Template.Labels[rayv1.LabelAppName]
	if group.UsesTPUs() && name != "" && name != rayv1.AppName {
		c.Warnings.add(group.Path.Child("template", "metadata", "labels").Key(rayv1.LabelAppName),
			"is not %s, so GKE's TPU webhook skips these pods: remove it", rayv1.AppName)
	}
}

func (c *checker) ipv6() {
	if !c.config.IPv6 {
		return
	}
	head := rayspec.Head(c.spec)
	host := head.Flag(rayspec.ParamDashboardHost)
	switch {
	case !rayspec.ListensOnIPv6(c.spec, c.config):
		c.Warnings.add(specPath.Child("rayVersion"),
			"is not known to work with IPv6, which this Kubernetes uses: use Ray %s or later", rayspec.IPv6)
	case head.StartsRayItself() && host == rayspec.AnyIPv4:
		c.Warnings.add(head.Path.Child("template", "spec", "containers").Index(0).Child("command"),
			"has the dashboard listen on IPv4 only, and this Kubernetes uses IPv6: write --dashboard-host= with no value")
	case head.Flag(rayspec.ParamNodeAddress) == "" && !c.headGoesByName():
		c.Warnings.add(head.Path, "goes by its IP, and Ray 2.54 exits on a head that goes by an IPv6 address: "+
			"avoid podFQDN's mode DNSOnly, autoscaler v1, hostNetwork and your own ray start, or set %s to a DNS name",
			rayspec.ParamNodeAddress)
	}
}

func (c *checker) headGoesByName() bool {
	b := desired.Builder{Cluster: c.cluster, Config: c.config}
	b.Posture = b.SpecPosture()
	return b.RegistersByName(rayspec.Head(c.spec))
}
