package rayservice

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/reasons"
)

// whyGatewayNotReady is nil if the Gateway has taken in the route as it now is.
func (s *snapshot) whyGatewayNotReady() *cause.Cause {
	if s.noGatewayAPI != nil {
		const format = "%v: install Gateway API, or use upgradeStrategy.type NewCluster"
		return cause.Newf(reasons.GatewayAPIUnavailable, format, s.noGatewayAPI)
	}

	ownGateway := s.wantsOwnGateway()
	gatewayMissing := ownGateway && s.gateway == nil
	if gatewayMissing || s.route == nil {
		return cause.New(reasons.Starting, "the Gateway and its route are being created")
	}

	if ownGateway {
		status, _ := s.gateway.Object["status"].(map[string]any)
		if why := firstUnmetCondition(s.gateway, status, "Accepted", "Programmed"); why != nil {
			return why
		}
	}
	return firstUnmetCondition(s.route, s.routeStatus(), "Accepted", "ResolvedRefs")
}

// routeStatus is what the service's Gateway says of the route, or nil.
func (s *snapshot) routeStatus() map[string]any {
	gatewayName := s.build.GatewayName()
	if existing := s.upgradeOptions().Gateway; existing != nil {
		gatewayName = existing.Name
	}

	var found map[string]any
	parents, _, _ := unstructured.NestedSlice(s.route.Object, "status", "parents")
	for _, parent := range parents {
		status, _ := parent.(map[string]any)
		name, _, _ := unstructured.NestedString(status, "parentRef", "name")
		if name == gatewayName {
			found = status
		}
	}
	return found
}

// firstUnmetCondition is nil if those conditions are all true in a status of the object.
func firstUnmetCondition(object *unstructured.Unstructured, status map[string]any, kinds ...string) *cause.Cause {
	subject := object.GetKind() + " " + object.GetName()
	for _, kind := range kinds {
		value, message := optional.ConditionOf(status, kind, object.GetGeneration(), "conditions")
		if value == string(metav1.ConditionFalse) {
			return cause.Newf(reasons.GatewayNotReady, "%s is not %s: %s", subject, kind, message)
		}
		if value != string(metav1.ConditionTrue) {
			const format = "%s is not %s yet: if that lasts, check that the Gateway's controller runs"
			return cause.Newf(reasons.Starting, format, subject, kind)
		}
	}
	return nil
}
