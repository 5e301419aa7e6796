// Package webhook refuses faulty specs when they are applied, with the controllers' own validator.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	runtimewebhook "sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/validate"
)

// mountedCertificate is where KubeRay's overlay puts one from cert-manager.
const mountedCertificate = "/tmp/k8s-webhook-server/serving-certs/tls.crt"

// Setup serves the webhook on every replica.
func Setup(mgr manager.Manager, cfg *config.Config) error {
	var options runtimewebhook.Options
	if _, err := os.Stat(mountedCertificate); err != nil {
		if cfg.WebhookConfiguration == "" {
			return errors.New("ENABLE_WEBHOOKS is true, but there is no certificate: use the chart's webhook.enabled, or set WEBHOOK_CONFIGURATION")
		}
		direct, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
		if err != nil {
			return err
		}
		own := &certificate{client: direct, configuration: cfg.WebhookConfiguration}
		options.TLSOpts = []func(*tls.Config){func(c *tls.Config) { c.GetCertificate = own.get }}
		if err := mgr.Add(own); err != nil {
			return err
		}
	}
	server := runtimewebhook.NewServer(options)
	for _, kind := range []client.Object{&rayv1.RayCluster{}, &rayv1.RayJob{}, &rayv1.RayService{}, &rayv1.RayCronJob{}} {
		gvk, err := mgr.GetClient().GroupVersionKindFor(kind)
		if err != nil {
			return err
		}
		server.Register("/validate-ray-io-v1-"+strings.ToLower(gvk.Kind), &admission.Webhook{Handler: judge{kind, admission.NewDecoder(mgr.GetScheme()), cfg}})
	}
	return errors.Join(mgr.Add(server), mgr.AddReadyzCheck("webhook", server.StartedChecker()))
}

type judge struct {
	kind    client.Object
	decoder admission.Decoder
	config  *config.Config
}

// Handle refuses only the faults that a request adds, so that an object with a fault can still be scaled, mended and deleted.
func (j judge) Handle(_ context.Context, request admission.Request) admission.Response {
	object, old := j.kind.DeepCopyObject().(client.Object), j.kind.DeepCopyObject()
	if err := j.decoder.Decode(request, object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	var before validate.Verdict
	if request.Operation == admissionv1.Update && j.decoder.DecodeRaw(request.OldObject, old) == nil {
		before = validate.Object(old, j.config)
	}
	verdict := validate.Object(object, j.config)
	if faults := added(verdict.Faults, before.Faults); len(faults) > 0 && object.GetDeletionTimestamp() == nil {
		return admission.Denied(faults.String())
	}
	response := admission.Allowed("")
	for _, warning := range added(verdict.Warnings, before.Warnings) {
		response.Warnings = append(response.Warnings, validate.Findings{warning}.String())
	}
	return response
}

func added(now, before validate.Findings) validate.Findings {
	return slices.DeleteFunc(now, func(finding validate.Finding) bool {
		return slices.ContainsFunc(before, func(old validate.Finding) bool { return old.Field == finding.Field })
	})
}
