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
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	runtimewebhook "sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/validate"
)

// mountedCertificate is where KubeRay's overlay puts a certificate from cert-manager.
const mountedCertificate = "/tmp/k8s-webhook-server/serving-certs/tls.crt"

var checkedKinds = []client.Object{
	&rayv1.RayCluster{}, &rayv1.RayJob{}, &rayv1.RayService{}, &rayv1.RayCronJob{}, &poolv1.RayClusterPool{},
}

// pathOf is as in /validate-ray-io-v1-raycluster.
func pathOf(kind schema.GroupVersionKind) string {
	group := strings.ReplaceAll(kind.Group, ".", "-")
	return "/validate-" + group + "-" + kind.Version + "-" + strings.ToLower(kind.Kind)
}

// Setup serves the webhook on every replica.
func Setup(mgr manager.Manager, cfg *config.Config) error {
	var options runtimewebhook.Options
	if _, err := os.Stat(mountedCertificate); err != nil {
		own, err := addOwnCertificate(mgr, cfg)
		if err != nil {
			return err
		}
		useOwn := func(c *tls.Config) { c.GetCertificate = own.get }
		options.TLSOpts = append(options.TLSOpts, useOwn)
	}

	server := runtimewebhook.NewServer(options)
	for _, kind := range checkedKinds {
		gvk, err := mgr.GetClient().GroupVersionKindFor(kind)
		if err != nil {
			return err
		}
		handler := validator{kind: kind, decoder: admission.NewDecoder(mgr.GetScheme()), config: cfg}
		server.Register(pathOf(gvk), &admission.Webhook{Handler: handler})
	}

	if err := mgr.Add(server); err != nil {
		return err
	}
	return mgr.AddReadyzCheck("webhook", server.StartedChecker())
}

// addOwnCertificate has the manager keep a certificate that the operator makes itself.
func addOwnCertificate(mgr manager.Manager, cfg *config.Config) (*certificate, error) {
	if cfg.WebhookConfiguration == "" {
		return nil, errors.New("ENABLE_WEBHOOKS is true, but there is no certificate: " +
			"use the chart's webhook.enabled, or set WEBHOOK_CONFIGURATION")
	}

	uncached, err := client.New(mgr.GetConfig(), client.Options{
		Scheme:     mgr.GetScheme(),
		Mapper:     mgr.GetRESTMapper(),
		HTTPClient: mgr.GetHTTPClient(),
	})
	if err != nil {
		return nil, err
	}
	own := &certificate{client: uncached, configuration: cfg.WebhookConfiguration}
	return own, mgr.Add(own)
}

// validator answers the admission requests for one kind.
type validator struct {
	// kind is an empty object of that kind.
	kind    client.Object
	decoder admission.Decoder
	config  *config.Config
}

// Handle refuses only the faults that a request adds, so that an object with a fault can still be scaled,
// mended and deleted.
func (v validator) Handle(_ context.Context, request admission.Request) admission.Response {
	object := v.kind.DeepCopyObject().(client.Object)
	if err := v.decoder.Decode(request, object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	before := v.findingsBefore(request)
	after := validate.Object(object, v.config)

	newFaults := added(after.Faults, before.Faults)
	if len(newFaults) > 0 && object.GetDeletionTimestamp() == nil {
		return admission.Denied(newFaults.String())
	}

	response := admission.Allowed("")
	for _, warning := range added(after.Warnings, before.Warnings) {
		response.Warnings = append(response.Warnings, validate.Findings{warning}.String())
	}
	return response
}

// findingsBefore checks the object that an update replaces. It finds nothing for any other request.
func (v validator) findingsBefore(request admission.Request) validate.Result {
	if request.Operation != admissionv1.Update {
		return validate.Result{}
	}

	old := v.kind.DeepCopyObject()
	if err := v.decoder.DecodeRaw(request.OldObject, old); err != nil {
		return validate.Result{}
	}
	return validate.Object(old, v.config)
}

// added lists the findings about fields that had none before.
func added(after, before validate.Findings) validate.Findings {
	return slices.DeleteFunc(slices.Clone(after), func(finding validate.Finding) bool {
		return slices.ContainsFunc(before, func(old validate.Finding) bool { return old.Field == finding.Field })
	})
}
