package raycluster

import (
	"context"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/certplan"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/pace"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// missingCertificatesPerPass bounds the pods' own certificates that one pass asks the API server about and
// then issues. Each one that appears wakes the cluster for more. A large cluster has a higher bound.
const missingCertificatesPerPass = 50

// childKinds are the long-lived children that every Kubernetes cluster can have.
var childKinds = [...]struct {
	object client.Object
	list   client.ObjectList
}{
	{&corev1.Service{}, &corev1.ServiceList{}},
	{&corev1.ServiceAccount{}, &corev1.ServiceAccountList{}},
	{&corev1.Secret{}, &corev1.SecretList{}},
	{&rbacv1.Role{}, &rbacv1.RoleList{}},
	{&rbacv1.RoleBinding{}, &rbacv1.RoleBindingList{}},
	{&networkingv1.Ingress{}, &networkingv1.IngressList{}},
	{&networkingv1.NetworkPolicy{}, &networkingv1.NetworkPolicyList{}},
	{&policyv1.PodDisruptionBudget{}, &policyv1.PodDisruptionBudgetList{}},
}

// optionalKinds are the children that need another project's CRDs, besides the gang scheduler's.
var optionalKinds = []schema.GroupVersionKind{
	desired.CertificateKind,
	desired.IssuerKind,
	desired.RouteKind,
	desired.HTTPRouteKind,
}

// observedChildren is the children that a cluster has, and those that it should have.
type observedChildren struct {
	// existing are the cache's own objects: do not change them.
	existing map[children.ID]client.Object
	wanted   []children.Child
	// missingAPIs says why an optional kind cannot be used.
	missingAPIs map[schema.GroupVersionKind]error

	// foundHeadService is the cluster's own, a stand-in, or nil.
	foundHeadService *corev1.Service
	// wantedPosture is what the spec asks for, and postureDoubt why its TLS provider could not be told.
	wantedPosture rayspec.Posture
	postureDoubt  error

	observedNamesakes

	apiServerAddresses []netip.AddrPort
	// accountMissing tells that a new head would name a ServiceAccount that does not exist.
	accountMissing bool

	// These were read by name, past the cache if need be, because they are not simply applied.
	secrets           map[string]foundSecret
	foundCertificates map[string]found[unstructured.Unstructured]
	workloads         map[children.ID]*unstructured.Unstructured
	foundClaim        found[corev1.PersistentVolumeClaim]
}

// found is an object that was read by name. It is nil if there is none, or if err says why that is not known.
type found[T any] struct {
	object *T
	err    error
}

type foundSecret struct {
	certplan.Stored
	err error
}

func (r *Reconciler) observeChildren(ctx context.Context, s *snapshot, memory *memory) error {
	memory.leaves.startPass()
	if err := r.listExisting(ctx, s, &memory.absent); err != nil {
		return err
	}

	r.observeRBACNamesakes(ctx, s)

	s.wantedPosture = s.builder.Posture
	switch {
	case s.manageable():
		s.foundHeadService = r.findHeadService(ctx, s)
		s.wantedPosture, s.postureDoubt = s.choosePosture()
		if !s.anyPodStays() {
			s.builder.Posture = s.wantedPosture
		}
		s.apiServerAddresses = r.findAPIServers(ctx, s)
		s.accountMissing = r.isAccountMissing(ctx, s)
		s.foundClaim = r.findClaim(ctx, s)
		s.wanted = children.List(s.childFacts())
	case s.cluster.DecodeError == "":
		s.foundHeadService = r.findFormerHeadService(ctx, s)
		s.wanted = slices.Concat(children.RunningAutoscalerAccess(s.childFacts()), children.Certificates(s.childFacts()))
	default:
		s.wanted = children.RunningAutoscalerAccess(s.childFacts())
	}

	s.foreignServices = r.findForeignServices(ctx, s)
	r.readByName(ctx, s, memory)
	return nil
}

// listExisting reads the cluster's own children from the cache.
func (r *Reconciler) listExisting(ctx context.Context, s *snapshot, absent *absentKinds) error {
	s.existing = map[children.ID]client.Object{}
	for i, kind := range childKinds {
		listKind := func() (int, error) { return r.addExisting(ctx, s, kind.list.DeepCopyObject().(client.ObjectList)) }
		if err := absent.list(i, listKind); err != nil {
			return err
		}
	}

	s.missingAPIs = map[schema.GroupVersionKind]error{}
	for _, kind := range slices.Concat(optionalKinds, desired.GangKinds[r.config.GangScheduler()]) {
		s.missingAPIs[kind] = r.optional.Require(ctx, kind, s.cluster.Namespace)
		if s.missingAPIs[kind] != nil {
			continue
		}
		if _, err := r.addExisting(ctx, s, optional.ListOf(kind)); err != nil {
			return err
		}
	}
	return nil
}

// addExisting adds the cluster's own objects of one kind to the snapshot, and counts all that have its label.
func (r *Reconciler) addExisting(ctx context.Context, s *snapshot, list client.ObjectList) (labelled int, err error) {
	if err := r.Client.List(ctx, list, caching.InCluster(s.cluster)...); err != nil {
		return 0, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		labelled++
		if object := item.(client.Object); children.Owns(s.cluster, object) {
			s.existing[children.IDOf(object)] = object
		}
		return nil
	})
	return labelled, err
}

// findHeadService asks the API server only if the head goes by name, since only then does a plan depend on it.
// Should the look-up fail, applying the Service reports that.
func (r *Reconciler) findHeadService(ctx context.Context, s *snapshot) *corev1.Service {
	get := r.GetCached
	if s.builder.Posture.HeadService != "" || s.builder.SpecPosture().HeadService != "" {
		get = r.Get
	}
	service, _ := apply.Find[corev1.Service](ctx, get, s.cluster.Namespace, s.builder.HeadServiceName())
	if service == nil {
		return nil
	}
	if s.owns(service) || children.StandsInForHead(s.cluster, service) {
		return service
	}
	return nil
}

// findFormerHeadService goes by status, because an invalid spec cannot be trusted to name the Service.
func (r *Reconciler) findFormerHeadService(ctx context.Context, s *snapshot) *corev1.Service {
	service, _ := apply.Find[corev1.Service](ctx, r.GetCached, s.cluster.Namespace, s.cluster.Status.Head.ServiceName)
	return service
}

func (r *Reconciler) findAPIServers(ctx context.Context, s *snapshot) []netip.AddrPort {
	if len(s.groupsNeedingAPIServer()) == 0 {
		return nil
	}
	return r.apiServers.addresses(ctx)
}

// isAccountMissing looks for the user's own autoscaler account, while a new head is to come.
func (r *Reconciler) isAccountMissing(ctx context.Context, s *snapshot) bool {
	if !rayspec.Autoscaling(&s.cluster.Spec) || s.suspension() != active {
		return false
	}
	if head := s.head(); head != nil && !s.outdated(head) {
		return false
	}
	name := s.builder.AutoscalerAccount()
	if name == s.builder.ServiceAccount().Name {
		return false
	}
	err := r.Live.Get(ctx, s.key(name), &corev1.ServiceAccount{})
	return apierrors.IsNotFound(err)
}

// findClaim asks the API server, because claims are not cached.
func (r *Reconciler) findClaim(ctx context.Context, s *snapshot) found[corev1.PersistentVolumeClaim] {
	if !rayspec.UsesRocksDB(&s.cluster.Spec) {
		return found[corev1.PersistentVolumeClaim]{}
	}
	claim := &corev1.PersistentVolumeClaim{}
	if err := r.Live.Get(ctx, s.key(s.builder.ClaimName()), claim); err != nil {
		return found[corev1.PersistentVolumeClaim]{err: err}
	}
	return found[corev1.PersistentVolumeClaim]{object: claim}
}

// readByName reads the wanted children whose plan depends on what they hold now.
func (r *Reconciler) readByName(ctx context.Context, s *snapshot, memory *memory) {
	s.secrets = map[string]foundSecret{}
	s.foundCertificates = map[string]found[unstructured.Unstructured]{}
	s.workloads = map[children.ID]*unstructured.Unstructured{}
	missing := 0
	for _, child := range s.wanted {
		kind := kindOf(child.Object)
		if s.missingAPIs[kind] != nil {
			continue
		}
		switch {
		case child.Upkeep == children.Token:
			s.secrets[child.Object.GetName()] = r.findSecret(ctx, s, child.Object.GetName())
		case kind == desired.WorkloadKind, kind == desired.WorkloadGroupKind:
			s.workloads[children.IDOf(child.Object)] = r.findLike(ctx, child.Object).object
		case child.Upkeep == children.Authority && kind != desired.IssuerKind:
			r.readCertificate(ctx, s, child, s.builder.CASecretName())
		case child.Upkeep == children.Certificate && isDue(child.Leaf) && s.hasRoomForCertificate(missing, time.Now()):
			secret := r.readCertificate(ctx, s, child, child.Leaf.Secret)
			if secret.Secret == nil {
				missing++
				continue
			}
			secret.Leaf, secret.Damage = memory.leaves.parse(secret.Secret, s.now)
			s.secrets[child.Leaf.Secret] = secret
		}
	}
}

// longestCertificateReading ends a large batch early if the API server is slow, since pods and status come after it.
const longestCertificateReading = 2 * time.Second

// hasRoomForCertificate reports whether a pass that has found so many certificates missing may look for another.
func (s *snapshot) hasRoomForCertificate(missing int, now time.Time) bool {
	if now.Sub(s.now) > longestCertificateReading {
		return missing < missingCertificatesPerPass
	}
	return missing < pace.Batch(len(s.pods), missingCertificatesPerPass)
}

// isDue is false for the certificate of a pod that has no address to put in it, or no more use for it.
func isDue(leaf *children.Leaf) bool {
	if leaf.Pod == nil {
		return true
	}
	return len(desired.PodIPs(leaf.Pod)) > 0 && !podstate.Ended(leaf.Pod) && !podstate.Terminating(leaf.Pod)
}

// readCertificate reads a certificate's Secret into the snapshot, and under cert-manager its Certificate too.
func (r *Reconciler) readCertificate(ctx context.Context, s *snapshot, child children.Child, secretName string) foundSecret {
	if kindOf(child.Object) == desired.CertificateKind {
		s.foundCertificates[child.Object.GetName()] = r.findLike(ctx, child.Object)
	}
	s.secrets[secretName] = r.findSecret(ctx, s, secretName)
	return s.secrets[secretName]
}

func (r *Reconciler) findSecret(ctx context.Context, s *snapshot, name string) foundSecret {
	secret, err := apply.Find[corev1.Secret](ctx, r.Get, s.cluster.Namespace, name)
	return foundSecret{Stored: certplan.Stored{Secret: secret}, err: err}
}

// findLike reads the namesake of a wanted object of another project's kind.
func (r *Reconciler) findLike(ctx context.Context, wanted client.Object) found[unstructured.Unstructured] {
	object := optional.ObjectOf(kindOf(wanted))
	if err := r.Get(ctx, client.ObjectKeyFromObject(wanted), object); err != nil {
		return found[unstructured.Unstructured]{err: client.IgnoreNotFound(err)}
	}
	return found[unstructured.Unstructured]{object: object}
}

// kindOf is empty for Kubernetes' own kinds, whose Go types do not carry it.
func kindOf(object client.Object) schema.GroupVersionKind {
	return object.GetObjectKind().GroupVersionKind()
}
