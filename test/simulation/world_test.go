package simulation

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fake"
)

// head is the Ray in one head pod.
type head struct {
	http.Handler
	jobs    *fake.Jobs
	serve   *fake.Serve
	version string
}

func typed[T any](o *object) *T {
	value := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, value); err != nil {
		panic(err)
	}
	return value
}

func each[T any](r *run, kind string) (all []*T) {
	found, _ := r.store.list(kind, labels.Everything())
	for _, o := range found {
		all = append(all, typed[T](o))
	}
	return all
}

func variable(container corev1.Container, name string) string {
	if i := slices.IndexFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == name }); i >= 0 {
		return container.Env[i].Value
	}
	return ""
}

// playKubernetes is every other controller, a second after each change.
func (r *run) playKubernetes(ctx context.Context) {
	for {
		_, changed := r.store.since(0)
		r.collectGarbage()
		pods := r.runPods(ctx)
		r.publishEndpoints(ctx, pods)
		r.acceptRoutes()
		if !r.runJobs(ctx) {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
		time.Sleep(time.Second)
		if ctx.Err() != nil {
			return
		}
	}
}

func (r *run) collectGarbage() {
	all, _ := r.store.list("", labels.Everything())
	for _, o := range all {
		if owners := o.GetOwnerReferences(); len(owners) > 0 && !slices.ContainsFunc(all, func(other *object) bool { return other.GetUID() == owners[0].UID }) {
			_, _ = r.store.remove(o.GetKind(), o.GetName(), metav1.DeleteOptions{})
		}
	}
}

func (r *run) runPods(ctx context.Context) []*corev1.Pod {
	pods := each[corev1.Pod](r, "Pod")
	for _, pod := range pods {
		switch {
		case pod.DeletionTimestamp != nil:
			r.heads.Delete(pod.Name)
			_ = r.Client.Delete(ctx, pod, client.GracePeriodSeconds(0))
		case pod.Status.Phase == corev1.PodPending:
			if pod.Labels[rayv1.LabelNodeType] == rayv1.NodeTypeHead {
				r.startHead(pod)
			}
			pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "127.0.0.1", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
			_ = r.Client.Status().Update(ctx, pod)
		}
	}
	return pods
}

func (r *run) startHead(pod *corev1.Pod) {
	container := pod.Spec.Containers[0]
	h := &head{
		jobs: &fake.Jobs{
			Session:  string(pod.UID),
			Startup:  2 * time.Second,
			Duration: 15 * time.Second,
			Started:  r.jobStarted,
		},
		serve:   &fake.Serve{},
		version: variable(container, "VERSION"),
	}
	h.Handler = fake.RequireToken(r.tokenOf(container), fake.Head(h.jobs, h.serve))
	r.heads.Store(pod.Name, h)
}

// tokenOf is the token that the kubelet would give a container as it starts, or empty.
func (r *run) tokenOf(container corev1.Container) string {
	for _, v := range container.Env {
		if v.Name != "RAY_AUTH_TOKEN" {
			continue
		}
		source := v.ValueFrom.SecretKeyRef
		if secret, err := r.store.get("Secret", source.Name); err == nil {
			return string(typed[corev1.Secret](secret).Data[source.Key])
		}
	}
	return ""
}

func (r *run) kill(pod string) {
	r.heads.Delete(pod)
	_, _ = r.store.update("Pod", pod, true, types.MergePatchType, []byte(`{"status": {"phase": "Failed", "conditions": null}}`))
}

func (r *run) headOf(cluster string) (found *head) {
	r.heads.Range(func(pod, h any) bool {
		if strings.HasPrefix(pod.(string), cluster+"-head-") {
			found = h.(*head)
		}
		return found == nil
	})
	return found
}

// runJobs does what the submitter's script does, and reports whether one is still following its job.
func (r *run) runJobs(ctx context.Context) (busy bool) {
	for _, job := range each[batchv1.Job](r, "Job") {
		if len(job.Status.Conditions) > 0 {
			continue
		}
		container, end := job.Spec.Template.Spec.Containers[0], batchv1.JobComplete
		cluster, _, _ := strings.Cut(variable(container, "RAY_DASHBOARD_ADDRESS"), "-head-svc")
		if id, h := variable(container, "RAY_JOB_SUBMISSION_ID"), r.headOf(cluster); id != "" {
			if h != nil && h.jobs.Session == variable(container, "HELIOSTAT_SESSION") && variable(container, "HELIOSTAT_FOLLOW_ONLY") == "" {
				h.jobs.Submit(id)
			}
			if h == nil || h.jobs.Status(id) == "PENDING" || h.jobs.Status(id) == "RUNNING" {
				busy = true
				continue
			} else if h.jobs.Status(id) == "" {
				end = batchv1.JobFailed
			}
		}
		job.Status.Conditions = []batchv1.JobCondition{{Type: end, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
		_ = r.Client.Status().Update(ctx, job)
	}
	return busy
}

func (r *run) publishEndpoints(ctx context.Context, pods []*corev1.Pod) {
	for _, service := range each[corev1.Service](r, "Service") {
		if service.Labels[rayv1.LabelServe] == "" {
			continue
		}
		slice := &discoveryv1.EndpointSlice{ObjectMeta: r.Meta(service.Name)}
		_, _ = controllerutil.CreateOrUpdate(ctx, r.Client, slice, func() error {
			slice.Labels, slice.Endpoints = maps.Clone(service.Labels), nil
			slice.OwnerReferences = []metav1.OwnerReference{{UID: service.UID}}
			for _, pod := range pods {
				if pod.Status.Phase == corev1.PodRunning && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
					slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{TargetRef: &corev1.ObjectReference{Name: pod.Name, UID: pod.UID}})
				}
			}
			return nil
		})
	}
}

func (r *run) acceptRoutes() {
	for name, kind := range map[string]string{"s-gateway": "Gateway", "s-httproute": "HTTPRoute"} {
		if o, err := r.store.get(kind, name); err == nil {
			conditions := strings.ReplaceAll(`"conditions": [{"type": "Accepted", OK}, {"type": "Programmed", OK}, {"type": "ResolvedRefs", OK}]`,
				"OK", fmt.Sprintf(`"status": "True", "observedGeneration": %d`, o.GetGeneration()))
			_, _ = r.store.update(kind, name, true, types.MergePatchType, fmt.Appendf(nil, `{"status": {%s, "parents": [{"parentRef": {"name": "s-gateway"}, %[1]s}]}}`, conditions))
		}
	}
}
