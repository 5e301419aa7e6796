package apiserver

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/ray"
)

var kindsByPlural = map[string]string{
	"rayclusters": rayv1.KindRayCluster, "rayjobs": rayv1.KindRayJob, "rayservices": rayv1.KindRayService, "raycronjobs": rayv1.KindRayCronJob,
}

// whoAmI names the caller, and guesses a namespace that they may use.
func (s *server) whoAmI(w http.ResponseWriter, request *http.Request, c *caller) error {
	review := &authenticationv1.SelfSubjectReview{}
	if err := c.Create(request.Context(), review); err != nil {
		return err
	}
	user, namespace := review.Status.UserInfo.Username, s.Namespace
	if account, ok := strings.CutPrefix(user, "system:serviceaccount:"); ok && namespace == "" {
		namespace, _, _ = strings.Cut(account, ":")
	}
	return reply(w, map[string]string{"user": user, "namespace": namespace})
}

func diagnosis(w http.ResponseWriter, request *http.Request, c *caller) error {
	object := manifest.New(kindsByPlural[request.PathValue("plural")])
	if object == nil {
		return apierrors.NewNotFound(schema.GroupResource{Resource: "kinds"}, request.PathValue("plural"))
	}
	if err := c.Get(request.Context(), keyOf(request), object); err != nil {
		return err
	}
	return reply(w, doctor.Doctor{Client: c, Log: doctor.LogsOf(c.core)}.Examine(request.Context(), object))
}

// jobLog gives the end of a job's output: what the operator saved if the job has ended, and otherwise Ray's own.
func (s *server) jobLog(w http.ResponseWriter, request *http.Request, c *caller) error {
	ctx, job, result := request.Context(), &rayv1.RayJob{}, &corev1.ConfigMap{}
	if err := c.Get(ctx, keyOf(request), job); err != nil {
		return err
	}
	unsaved := c.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: job.Name + "-result"}, result)
	if unsaved == nil && (result.Data["jobId"] == job.Status.JobID && ray.Ended(job.Status.JobStatus) || job.Status.JobStatus == "") {
		return reply(w, map[string]string{"source": "saved", "log": result.Data["log"]})
	}
	if job.Status.JobStatus == "" {
		return reply(w, map[string]string{"source": "none", "log": ""})
	}
	log, err := s.liveLog(ctx, c, job)
	if err != nil && apierrors.IsForbidden(unsaved) {
		return unsaved
	} else if err != nil {
		return err
	}
	return reply(w, map[string]string{"source": "live", "log": log})
}

func (s *server) liveLog(ctx context.Context, c *caller, job *rayv1.RayJob) (string, error) {
	cluster := &rayv1.RayCluster{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: job.Status.RayClusterName}, cluster); err != nil {
		return "", err
	}
	b := desired.Builder{Cluster: cluster, Config: config.Default()}
	if err := checkNames(b.HeadServiceName()); err != nil {
		return "", err
	}
	_, port, _ := strings.Cut(b.DashboardAddress(), ":")
	dashboard := ray.Dashboard{URL: s.upstream.JoinPath("api/v1/namespaces", job.Namespace, "services", fmt.Sprintf("%s:%s", b.HeadServiceName(), port), "proxy").String()}
	if name := b.WantedPosture(nil, false).TokenSecret; name != "" {
		secret := &corev1.Secret{}
		if err := c.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: name}, secret); err != nil {
			return "", err
		}
		dashboard.Token = strings.TrimSpace(string(secret.Data[desired.TokenKey]))
	}
	return ray.LogTail(ctx, &http.Client{Transport: c.transport}, dashboard, job.Status.JobID)
}
