package integration

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/test/fixture"
)

// refuseRoutes stands in for OpenShift while its router may not read a Route's certificate.
func refuseRoutes(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	if request.Method != http.MethodPost || !strings.HasSuffix(request.URL.Path, "/routes") {
		return next.RoundTrip(request)
	}
	path := field.NewPath("spec", "tls", "externalCertificate")
	fault := field.Forbidden(path, "router serviceaccount does not have permission to get this secret")
	status := apierrors.NewInvalid(desired.RouteKind.GroupKind(), "c-head-route", field.ErrorList{fault}).Status()
	status.APIVersion = "v1"
	status.Kind = "Status"
	body, err := json.Marshal(status)
	return &http.Response{
		StatusCode: int(status.Code),
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(bytes.NewReader(body)),
	}, err
}

// checkRouteWithCertificate needs the Route API, which TestOpenShiftGetsARouteOnceItsAPIAppears must be first to install.
func (h *harness) checkRouteWithCertificate() {
	h.inject(refuseRoutes)
	h.Edit(fixture.Ingress(rayv1.IngressOptions{Host: "c.example.test", TLS: []rayv1.IngressTLS{{SecretName: "mine"}}}))
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "FailedToCreateRoute",
		"--verb=get,list,watch --resource=secrets --resource-name=mine", "--serviceaccount=openshift-ingress:router")

	var bindings rbacv1.RoleBindingList
	require.NoError(h.T, admin.List(h.T.Context(), &bindings, client.InNamespace(h.Namespace)))
	assert.Len(h.T, bindings.Items, 1, "the operator grants the router nothing")

	h.inject(nil)
	h.awaitExists("c-head-route", optional.ObjectOf(desired.RouteKind))
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady")
}
