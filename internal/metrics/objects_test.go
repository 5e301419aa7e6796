package metrics

import (
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func at(seconds int64) *metav1.Time { return new(metav1.NewTime(time.Unix(seconds, 0))) }

func TestSeriesComeFromStatusAlone(t *testing.T) {
	cluster := fixture.Cluster(func(c *rayv1.RayCluster) {
		c.CreationTimestamp = *at(100)
		c.Status.TLS = &rayv1.TLSStatus{CertificateExpiry: at(9000)}
		c.Status.Conditions = []metav1.Condition{
			{Type: rayv1.ConditionProvisioned, Status: metav1.ConditionTrue, LastTransitionTime: *at(112)},
		}
	})
	job := fixture.Job("", "true")
	job.Status = rayv1.RayJobStatus{
		JobDeploymentStatus: rayv1.JobFailed, Failed: new(int32(2)), StartTime: at(50), EndTime: at(57),
		FailedAttempts: []rayv1.FailedAttempt{{StartTime: at(10), Time: *at(40)}, {StartTime: at(50), Time: *at(57)}},
	}
	cron := &rayv1.RayCronJob{ObjectMeta: job.ObjectMeta, Status: rayv1.RayCronJobStatus{LastScheduleTime: at(60)}}

	assert.Subset(t, scrape(t, cluster, job, cron, fixture.Service()), map[string]float64{
		"kuberay_cluster_info None":                              1,
		"kuberay_cluster_condition_provisioned true":             1,
		"kuberay_cluster_provisioned_duration_seconds":           12,
		"heliostat_cluster_certificate_expiry_timestamp_seconds": 9000,
		"kuberay_job_deployment_status Failed":                   1,
		"kuberay_job_execution_duration_seconds Retrying 0":      30,
		"kuberay_job_execution_duration_seconds Failed 1":        7,
		"kuberay_service_condition_ready false":                  1,
		"heliostat_cronjob_last_schedule_timestamp_seconds":      60,
	})
}

func TestAStoppedJobIsNoFailureAndKeepsItsAttempts(t *testing.T) {
	job := fixture.Job("", "true")
	job.Status = rayv1.RayJobStatus{
		JobDeploymentStatus: rayv1.JobFailed, Reason: rayv1.ReasonStopped,
		Failed: new(int32(1)), StartTime: at(50), EndTime: at(57),
		FailedAttempts: []rayv1.FailedAttempt{{StartTime: at(10), Time: *at(40)}},
	}
	want := map[string]float64{
		"kuberay_job_info":                                  1,
		"kuberay_job_deployment_status Stopped":             1,
		"kuberay_job_execution_duration_seconds Retrying 0": 30,
		"kuberay_job_execution_duration_seconds Stopped 1":  7,
	}
	assert.Equal(t, want, scrape(t, job))

	// A job that is stopped between two attempts keeps the start of the one that failed.
	job.Status.StartTime = at(10)
	delete(want, "kuberay_job_execution_duration_seconds Stopped 1")
	assert.Equal(t, want, scrape(t, job))
}

// scrape gives each value by the name of its series and its own labels.
func scrape(t *testing.T, objects ...client.Object) map[string]float64 {
	scheme := runtime.NewScheme()
	require.NoError(t, rayv1.AddToScheme(scheme))
	cache := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(Objects{Cache: cache})

	families, err := registry.Gather()
	require.NoError(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			words := []string{family.GetName()}
			for _, label := range metric.GetLabel() {
				if !strings.Contains("name namespace uid", label.GetName()) {
					words = append(words, label.GetValue())
				}
			}
			values[strings.Join(words, " ")] = metric.GetGauge().GetValue()
		}
	}
	return values
}
