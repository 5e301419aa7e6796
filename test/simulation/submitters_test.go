package simulation

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
)

// These are submit.py's.
const (
	patienceToSubmit = 300 * time.Second
	patienceToFollow = 20 * time.Second
)

// submitter is the state of the script in a Job's pod.
type submitter struct {
	// id is empty for the Job that cleans Redis up.
	id, entrypoint   string
	runtimeEnv       string
	cluster, session string
	// awaitsJob is set until Ray has the job. A follower leaves it to the operator to bring that about.
	awaitsJob, isFollower bool
	receipt               string
	began                 time.Time
	// stubborn never gives up on a Ray that is out of reach, as in an earlier release. The operator has to end it.
	stubborn     bool
	lastAnswered time.Time
}

func isOfJob(pod *corev1.Pod) bool { return pod.Labels[batchv1.ControllerUidLabel] != "" }

func (w *world) newSubmitter(pod *corev1.Pod) *submitter {
	container := pod.Spec.Containers[0]
	var request struct {
		Entrypoint string
		RuntimeEnv json.RawMessage `json:"runtime_env"`
	}
	_ = json.Unmarshal([]byte(variable(container, "HELIOSTAT_REQUEST")), &request)
	cluster, _, _ := strings.Cut(variable(container, "RAY_DASHBOARD_ADDRESS"), "-head-svc")
	return &submitter{
		id:           variable(container, "RAY_JOB_SUBMISSION_ID"),
		entrypoint:   request.Entrypoint,
		runtimeEnv:   string(request.RuntimeEnv),
		cluster:      cluster,
		session:      variable(container, "HELIOSTAT_SESSION"),
		awaitsJob:    variable(container, "HELIOSTAT_FOLLOW_ONLY") == "",
		isFollower:   variable(container, "HELIOSTAT_AWAIT_JOB") != "",
		receipt:      variable(container, "HELIOSTAT_RECEIPT"),
		began:        time.Now(),
		stubborn:     w.roll() < 0.5,
		lastAnswered: time.Now(),
	}
}

func (w *world) runSubmitter(pod *corev1.Pod, p *process) {
	exitCode, ended := p.submitter.step(w.headOf(p.submitter.cluster))
	if ended && p.node.hasKubelet() {
		w.end(pod, exitCode)
		return
	}
	w.alarm.At(time.Now().Add(2 * time.Second))
}

// step is one round of submit.py. The head is nil if it cannot be reached.
func (s *submitter) step(h *head) (exitCode int32, ended bool) {
	if s.id == "" {
		return 0, true
	}
	if h == nil {
		patience := patienceToFollow
		if s.awaitsJob {
			patience = patienceToSubmit
		}
		return desired.SubmitterGaveUp, !s.stubborn && time.Since(s.lastAnswered) > patience
	}

	s.lastAnswered = time.Now()
	if s.awaitsJob && h.jobs.Session == s.session && h.jobs.Status(s.id) == "" {
		if s.isFollower {
			return desired.SubmitterGaveUp, time.Since(s.began) > patienceToSubmit
		}
		h.jobs.SubmitWithEnv(s.id, s.entrypoint, s.runtimeEnv)
	}
	s.awaitsJob = false
	status := h.jobs.Status(s.id)
	if status == "" {
		return desired.SubmitterGaveUp, true
	}
	if ray.Ended(status) && s.receipt != "" {
		h.jobs.StorePackage(s.receipt, []byte("printed"))
	}
	return 0, ray.Ended(status)
}

// runJobs is the Job controller.
func (w *world) runJobs() {
	for _, job := range each[batchv1.Job](w.store, "Job") {
		if len(job.Status.Conditions) == 0 {
			w.runJob(job)
		}
	}
}

func (w *world) runJob(job *batchv1.Job) {
	var active, ready, failed int32
	var end batchv1.JobConditionType
	hasPolicy := job.Spec.PodFailurePolicy != nil
	pods, _ := w.store.list("Pod", labels.SelectorFromSet(labels.Set{batchv1.ControllerUidLabel: string(job.UID)}))
	for _, o := range pods {
		pod := typed[corev1.Pod](o)
		switch {
		case pod.Status.Phase == corev1.PodSucceeded:
			end = batchv1.JobComplete
		case pod.Status.Phase == corev1.PodFailed:
			failed++
			if hasPolicy && gaveUp(pod) {
				end = batchv1.JobFailed
			}
		// With a failure policy, a terminating pod is not replaced until it has ended. On a lost node it never does.
		case pod.DeletionTimestamp == nil || hasPolicy:
			active++
			if podstate.Ready(pod) {
				ready++
			}
		}
	}
	if end == "" && failed > ptr.Deref(job.Spec.BackoffLimit, 6) {
		end = batchv1.JobFailed
	}

	status := fields{"active": int64(active), "ready": int64(ready), "failed": int64(failed)}
	if end != "" {
		condition := batchv1.JobCondition{Type: end, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
		status["conditions"] = []any{fieldsOf(&condition)}
	} else if active == 0 {
		w.addPodOf(job)
	}
	w.store.patch("Job", job, fields{"status": status})
}

func gaveUp(pod *corev1.Pod) bool {
	exit := podstate.Exit(pod, pod.Spec.Containers[0].Name)
	return exit != nil && exit.ExitCode == desired.SubmitterGaveUp
}

func (w *world) addPodOf(job *batchv1.Job) {
	_, version := w.store.list("Job", labels.Nothing())
	pod := &corev1.Pod{ObjectMeta: w.Meta(fmt.Sprint(job.Name, "-", version)), Spec: job.Spec.Template.Spec}
	pod.Labels = map[string]string{batchv1.ControllerUidLabel: string(job.UID), batchv1.JobNameLabel: job.Name}
	maps.Copy(pod.Labels, job.Spec.Template.Labels)
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	w.add("v1", "Pod", pod)
}
