package webhook

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestOnlyNewFaultsAreRefused(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, rayv1.AddToScheme(scheme))
	update := func(old, next *rayv1.RayCluster) admission.Response {
		request := admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Operation: admissionv1.Update}}
		request.OldObject.Raw, _ = json.Marshal(old)
		request.Object.Raw, _ = json.Marshal(next)
		handler := validator{kind: &rayv1.RayCluster{}, decoder: admission.NewDecoder(scheme), config: config.Default()}
		return handler.Handle(t.Context(), request)
	}
	bad := fixture.Hosts(0)
	assert.Contains(t, update(fixture.Cluster(), fixture.Cluster(bad)).Result.Message, "spec.workerGroupSpecs[0].numOfHosts")
	assert.True(t, update(fixture.Cluster(bad), fixture.Cluster(bad, fixture.Replicas(2))).Allowed)
	assert.Len(t, update(fixture.Cluster(), fixture.Cluster(fixture.Redis(""))).Warnings, 1)
}

func TestAJobWithAFaultCanBeStopped(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, rayv1.AddToScheme(scheme))
	job := fixture.Job("", "true", fixture.Hosts(0))
	request := admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Operation: admissionv1.Update}}
	request.OldObject.Raw, _ = json.Marshal(job)
	job.Spec.Stop = true
	request.Object.Raw, _ = json.Marshal(job)

	handler := validator{kind: &rayv1.RayJob{}, decoder: admission.NewDecoder(scheme), config: config.Default()}
	assert.True(t, handler.Handle(t.Context(), request).Allowed)
}
