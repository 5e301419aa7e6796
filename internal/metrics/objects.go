// Package metrics describes Ray objects to Prometheus. It reads them from the cache at each scrape, so
// a series survives a restart and ends with its object.
package metrics

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// cacheWait bounds a scrape that comes before the cache has filled.
const cacheWait = time.Second

// described lists every series that describe has made.
var described []*prometheus.Desc

func describe(name, help string, ownLabels ...string) *prometheus.Desc {
	labels := append([]string{"name", "namespace", "uid"}, ownLabels...)
	desc := prometheus.NewDesc(name, help, labels, nil)
	described = append(described, desc)
	return desc
}

var (
	clusterInfo = describe("kuberay_cluster_info",
		"A RayCluster exists.", "owner_kind")
	clusterProvisioned = describe("kuberay_cluster_condition_provisioned",
		"Whether all of a RayCluster's pods have been ready.", "condition")
	provisionedDuration = describe("kuberay_cluster_provisioned_duration_seconds",
		"Time from a RayCluster's creation until it was provisioned.")
	clusterReady = describe("heliostat_cluster_ready",
		"Whether a RayCluster is ready now.", "reason")
	outdatedWorkers = describe("heliostat_cluster_outdated_workers",
		"Workers that were made from an earlier spec.")
	certificateExpiry = describe("heliostat_cluster_certificate_expiry_timestamp_seconds",
		"When the first certificate that a RayCluster's pods have loaded expires.")
	certificateExpiring = describe("heliostat_cluster_certificate_expiring",
		"Whether a certificate of a RayCluster's pods expires soon, or has expired.")

	jobInfo = describe("kuberay_job_info",
		"A RayJob exists.")
	jobStage = describe("kuberay_job_deployment_status",
		"A RayJob's stage.", "deployment_status")
	jobDuration = describe("kuberay_job_execution_duration_seconds",
		"How long an attempt of a RayJob took.", "job_deployment_status", "retry_count")

	serviceInfo = describe("kuberay_service_info",
		"A RayService exists.")
	serviceReady = describe("kuberay_service_condition_ready",
		"Whether a RayService has endpoints.", "condition")
	serviceUpgrading = describe("kuberay_service_condition_upgrade_in_progress",
		"Whether a RayService is being upgraded.", "condition")
	serviceStatus = describe("heliostat_service_status",
		"A RayService's status.reason, and that of its Ready condition.", "reason", "ready_reason")
	upgradeStart = describe("heliostat_service_upgrade_start_timestamp_seconds",
		"When the upgrade in progress began.")

	cronActive = describe("heliostat_cronjob_active_jobs",
		"A RayCronJob's jobs that have not ended.")
	cronSchedule = describe("heliostat_cronjob_last_schedule_timestamp_seconds",
		"The last tick that a RayCronJob ran.")
	cronSuccess = describe("heliostat_cronjob_last_success_timestamp_seconds",
		"When a RayCronJob's job last completed.")
)

// Objects is a collector of the series about Ray objects.
type Objects struct {
	Cache client.Reader
	// Pools may be nil.
	Pools PoolLister
}

// Describe implements prometheus.Collector.
func (Objects) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range described {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (o Objects) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), cacheWait)
	defer cancel()

	lists := []client.ObjectList{
		&rayv1.RayClusterList{},
		&rayv1.RayJobList{},
		&rayv1.RayServiceList{},
		&rayv1.RayCronJobList{},
	}
	for _, list := range lists {
		// An error would fail the whole page, which some installs use as their probe.
		_ = o.Cache.List(ctx, list, client.UnsafeDisableDeepCopy)
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			series{out: out, object: item.(client.Object)}.emit()
			return nil
		})
	}
	o.collectHeld(ctx, out)
	o.collectPools(ctx, out)
}

// series emits the gauges of one object.
type series struct {
	out    chan<- prometheus.Metric
	object client.Object
}

func (s series) emit() {
	switch object := s.object.(type) {
	case *rayv1.RayCluster:
		s.cluster(object)
	case *rayv1.RayJob:
		s.job(&object.Status)
	case *rayv1.RayService:
		s.service(&object.Status)
	case *rayv1.RayCronJob:
		s.cronJob(&object.Status)
	}
}

func (s series) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	labels = append([]string{s.object.GetName(), s.object.GetNamespace(), string(s.object.GetUID())}, labels...)
	s.out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s series) timestamp(desc *prometheus.Desc, when *metav1.Time) {
	if when != nil {
		s.gauge(desc, float64(when.Unix()))
	}
}

func condition(conditions []metav1.Condition, kind string) (found metav1.Condition, holds bool) {
	found = ptr.Deref(meta.FindStatusCondition(conditions, kind), metav1.Condition{})
	return found, found.Status == metav1.ConditionTrue
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (s series) cluster(cluster *rayv1.RayCluster) {
	status := &cluster.Status
	s.gauge(clusterInfo, 1, cmp.Or(cluster.Labels[rayv1.LabelOriginKind], "None"))

	provisioning, provisioned := condition(status.Conditions, rayv1.ConditionProvisioned)
	s.gauge(clusterProvisioned, 1, strconv.FormatBool(provisioned))
	if provisioned {
		s.gauge(provisionedDuration, provisioning.LastTransitionTime.Sub(cluster.CreationTimestamp.Time).Seconds())
	}

	readiness, ready := condition(status.Conditions, rayv1.ConditionReady)
	s.gauge(clusterReady, oneIf(ready), readiness.Reason)

	var outdated int32
	for _, group := range status.WorkerGroups {
		outdated += group.Replicas - group.UpdatedReplicas
	}
	s.gauge(outdatedWorkers, float64(outdated))

	if status.TLS != nil {
		_, expiring := condition(status.Conditions, rayv1.ConditionCertificateExpiring)
		s.timestamp(certificateExpiry, status.TLS.CertificateExpiry)
		s.gauge(certificateExpiring, oneIf(expiring))
	}
}

func (s series) job(status *rayv1.RayJobStatus) {
	// Alerts on failed jobs must not match one that was stopped on request.
	stage := status.JobDeploymentStatus
	if rayspec.WasStopped(status) {
		stage = rayv1.ReasonStopped
	}
	s.gauge(jobInfo, 1)
	s.gauge(jobStage, 1, string(stage))

	retried := status.FailedAttempts
	retries := int(ptr.Deref(status.Failed, 0))
	if stage == rayv1.JobFailed {
		// The last attempt of a failed job was not retried.
		retried = retried[:max(len(retried)-1, 0)]
		retries = max(retries-1, 0)
	}

	// Status keeps only the latest attempts, so the first one listed may not be the job's first.
	firstListed := retries - len(retried)
	for i, attempt := range retried {
		if attempt.StartTime != nil {
			s.attempt(attempt.Time.Sub(attempt.StartTime.Time), rayv1.JobRetrying, firstListed+i)
		}
	}

	ended := status.StartTime != nil && status.EndTime != nil
	if ended && stage != rayv1.JobRetrying && !stoppedBetweenAttempts(status) {
		s.attempt(status.EndTime.Sub(status.StartTime.Time), stage, retries)
	}
}

// stoppedBetweenAttempts reports whether a stopped job's startTime is still that of an attempt which had failed.
func stoppedBetweenAttempts(status *rayv1.RayJobStatus) bool {
	failed := status.FailedAttempts
	return rayspec.WasStopped(status) && len(failed) > 0 && status.StartTime.Equal(failed[len(failed)-1].StartTime)
}

func (s series) attempt(took time.Duration, outcome rayv1.JobDeploymentStatus, retry int) {
	s.gauge(jobDuration, took.Seconds(), string(outcome), strconv.Itoa(retry))
}

func (s series) cronJob(status *rayv1.RayCronJobStatus) {
	s.gauge(cronActive, float64(len(status.Active)))
	s.timestamp(cronSchedule, status.LastScheduleTime)
	s.timestamp(cronSuccess, status.LastSuccessfulTime)
}

func (s series) service(status *rayv1.RayServiceStatus) {
	readiness, ready := condition(status.Conditions, rayv1.ConditionReady)
	_, upgrading := condition(status.Conditions, rayv1.ConditionUpgradeInProgress)

	s.gauge(serviceInfo, 1)
	s.gauge(serviceReady, 1, strconv.FormatBool(ready))
	s.gauge(serviceUpgrading, 1, strconv.FormatBool(upgrading))
	s.gauge(serviceStatus, 1, status.Reason, readiness.Reason)
	if status.Upgrade != nil {
		s.timestamp(upgradeStart, &status.Upgrade.StartTime)
	}
}
