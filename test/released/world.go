package released

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// World plays the kubelet, Ray, a job's submitter, the EndpointSlice controller and a Gateway's controller, in one
// namespace. The same one runs while a recording is made and while it is replayed.
type World struct {
	Client      client.Client
	Namespace   string
	JobDuration time.Duration
	// MayStart, if set, decides whether a Pending pod starts now.
	MayStart func(*corev1.Pod) bool
	// HeadStarted, if set, is told of each new head before its pod is ready.
	HeadStarted func(address string, head *Head)

	heads sync.Map
}

// Head is the Ray in the pod of that name, or nil.
func (w *World) Head(pod string) *Head {
	stored, _ := w.heads.Load(pod)
	head, _ := stored.(*Head)
	return head
}

// HeadStates is what each head has been given, by the name of its pod.
func (w *World) HeadStates() map[string]HeadState {
	states := map[string]HeadState{}
	for pod, head := range w.heads.Range {
		states[pod.(string)] = head.(*Head).State()
	}
	return states
}

// RestoreHeads starts the Ray of each recorded head, as it was. Its jobs run for JobDuration from now.
func (w *World) RestoreHeads(recording *Recording) {
	for _, object := range recording.Objects {
		state, recorded := recording.Heads[object.GetName()]
		if !recorded || object.GetKind() != "Pod" {
			continue
		}
		head := newHead(string(object.GetUID()), w.JobDuration)
		head.restore(state)
		w.heads.Store(object.GetName(), head)
	}
}

// Step does what is due. A write that fails is made again by the next step.
func (w *World) Step(ctx context.Context) {
	var pods corev1.PodList
	if w.list(ctx, &pods) != nil {
		return
	}
	w.runPods(ctx, pods.Items)
	w.runSubmitters(ctx, pods.Items)
	w.publishEndpoints(ctx, pods.Items)
	w.acceptRoutes(ctx)
}

func (w *World) list(ctx context.Context, list client.ObjectList) error {
	return w.Client.List(ctx, list, client.InNamespace(w.Namespace))
}

// ListKind gives the namespace's objects of a kind.
func (w *World) ListKind(ctx context.Context, apiVersion, kind string) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(schema.FromAPIVersionAndKind(apiVersion, kind+"List"))
	err := w.list(ctx, list)
	return list.Items, err
}

func (w *World) runPods(ctx context.Context, pods []corev1.Pod) {
	for i := range pods {
		pod := &pods[i]
		if pod.DeletionTimestamp != nil {
			w.heads.Delete(pod.Name)
			_ = w.Client.Delete(ctx, pod, client.GracePeriodSeconds(0))
			continue
		}
		if pod.Status.Phase != corev1.PodPending {
			continue
		}
		if w.MayStart == nil || w.MayStart(pod) {
			w.startPod(ctx, pod)
		}
	}
}

var addresses atomic.Int32

func (w *World) startPod(ctx context.Context, pod *corev1.Pod) {
	n := addresses.Add(1)
	address := fmt.Sprintf("127.3.%d.%d", n/250, n%250+1)

	if pod.Labels[rayv1.LabelNodeType] == rayv1.NodeTypeHead {
		head := newHead(string(pod.UID), w.JobDuration)
		w.heads.Store(pod.Name, head)
		if w.HeadStarted != nil {
			w.HeadStarted(address, head)
		}
	}

	patch := client.MergeFrom(pod.DeepCopy())
	pod.Status.Phase = corev1.PodRunning
	pod.Status.PodIP = address
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	_ = w.Client.Status().Patch(ctx, pod, patch)
}

// runSubmitters does what the submitter's script does: it submits the job once, and ends when the job has.
func (w *World) runSubmitters(ctx context.Context, pods []corev1.Pod) {
	var submitters batchv1.JobList
	_ = w.list(ctx, &submitters)
	for i := range submitters.Items {
		submitter := &submitters.Items[i]
		env := map[string]string{}
		for _, variable := range submitter.Spec.Template.Spec.Containers[0].Env {
			env[variable.Name] = variable.Value
		}
		cluster, _, _ := strings.Cut(env["RAY_DASHBOARD_ADDRESS"], "-head-svc")
		head := w.headOf(cluster, pods)
		if head == nil || submitter.Status.CompletionTime != nil {
			continue
		}

		id := env["RAY_JOB_SUBMISSION_ID"]
		head.Jobs.Submit(id)
		if head.Jobs.Status(id) == string(rayv1.RayJobSucceeded) {
			w.complete(ctx, submitter)
		}
	}
}

func (w *World) headOf(cluster string, pods []corev1.Pod) *Head {
	for i := range pods {
		head := w.Head(pods[i].Name)
		if head != nil && pods[i].Labels[rayv1.LabelCluster] == cluster {
			return head
		}
	}
	return nil
}

func (w *World) complete(ctx context.Context, submitter *batchv1.Job) {
	now := metav1.Now()
	submitter.Status = batchv1.JobStatus{
		StartTime:      &submitter.CreationTimestamp,
		CompletionTime: &now,
		Succeeded:      1,
		Conditions: []batchv1.JobCondition{
			{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue, LastTransitionTime: now},
			{Type: batchv1.JobComplete, Status: corev1.ConditionTrue, LastTransitionTime: now},
		},
	}
	_ = w.Client.Status().Update(ctx, submitter)
}

func (w *World) publishEndpoints(ctx context.Context, pods []corev1.Pod) {
	var services corev1.ServiceList
	_ = w.Client.List(ctx, &services, client.InNamespace(w.Namespace), client.HasLabels{rayv1.LabelServe})
	for i := range services.Items {
		service := &services.Items[i]
		slice := &discoveryv1.EndpointSlice{
			ObjectMeta:  metav1.ObjectMeta{Namespace: w.Namespace, Name: service.Name},
			AddressType: discoveryv1.AddressTypeIPv4,
		}
		_, _ = controllerutil.CreateOrUpdate(ctx, w.Client, slice, func() error {
			slice.Labels = maps.Clone(service.Labels)
			slice.Endpoints = endpointsOf(service, pods)
			return controllerutil.SetOwnerReference(service, slice, w.Client.Scheme())
		})
	}
}

func endpointsOf(service *corev1.Service, pods []corev1.Pod) []discoveryv1.Endpoint {
	var endpoints []discoveryv1.Endpoint
	selector := labels.SelectorFromSet(service.Spec.Selector)
	for i := range pods {
		pod := &pods[i]
		if pod.Status.Phase != corev1.PodRunning || !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		endpoints = append(endpoints, discoveryv1.Endpoint{
			// The API refuses loopback here. Nothing is sent to this address, which is reserved for documentation.
			Addresses: []string{"192.0.2.1"},
			TargetRef: &corev1.ObjectReference{Name: pod.Name, UID: pod.UID},
		})
	}
	return endpoints
}

func (w *World) acceptRoutes(ctx context.Context) {
	const gatewayAPI = "gateway.networking.k8s.io/v1"
	gateways, _ := w.ListKind(ctx, gatewayAPI, "Gateway")
	for i := range gateways {
		w.giveStatus(ctx, &gateways[i], map[string]any{"conditions": trueConditions("Accepted", "Programmed")})

		parent := map[string]any{
			"parentRef":  map[string]any{"name": gateways[i].GetName()},
			"conditions": trueConditions("Accepted", "ResolvedRefs"),
		}
		routes, _ := w.ListKind(ctx, gatewayAPI, "HTTPRoute")
		for j := range routes {
			w.giveStatus(ctx, &routes[j], map[string]any{"parents": []any{parent}})
		}
	}
}

// giveStatus sets the status of an object that has none yet.
func (w *World) giveStatus(ctx context.Context, object *unstructured.Unstructured, status map[string]any) {
	if object.Object["status"] == nil {
		object.Object["status"] = status
		_ = w.Client.Status().Update(ctx, object)
	}
}

func trueConditions(types ...string) []any {
	var conditions []any
	for _, name := range types {
		conditions = append(conditions, map[string]any{"type": name, "status": "True"})
	}
	return conditions
}
