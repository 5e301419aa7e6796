package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/demand"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/reasons"
)

func (v *visit) examineService(ctx context.Context, service *rayv1.RayService) *Node {
	status := &service.Status
	node := &Node{
		Kind:   rayv1.KindRayService,
		Name:   service.Name,
		State:  fmt.Sprintf("%s, %s", cmp.Or(status.Reason, reasons.New), plural.Count(status.NumServeEndpoints, "endpoint")),
		Health: Waiting,
	}
	active := v.addCluster(ctx, node, status.ActiveServiceStatus.RayClusterName, "active, ")
	pending := v.addCluster(ctx, node, status.PendingServiceStatus.RayClusterName, "pending, ")
	v.addDemands(node, demand.OfService(status))

	switch reasons.ClassOf(status.Reason) {
	case reasons.ClassOK:
		node.Health = Healthy
	case reasons.ClassOff:
		node.Health = Off
	case reasons.ClassBroken:
		// A service passes on its cluster's reason, which has then been found already.
		if !v.hasFound(causeOf(status.Reason)) {
			v.add(whyNotServing(service))
		}
	}
	v.checkPastFailures(ctx, active)
	v.checkPastFailures(ctx, pending)
	v.checkOverridden(service, status.Conditions)
	return node
}

// whyNotServing shows a traceback in the status's message as a log.
func whyNotServing(service *rayv1.RayService) Finding {
	message := service.Status.Message
	finding := Finding{Cause: service.Status.Reason, Where: kindAndName(service), Problem: message}

	if firstLine, traceback, found := strings.Cut(message, "\n"); found {
		finding.Problem = strings.TrimSuffix(firstLine, "Traceback (most recent call last):")
		finding.Log = lastLines(traceback)
	}
	if strings.Contains(message, "ModuleNotFoundError") || strings.Contains(message, "ImportError") {
		finding.Cause = ServeImportError
	}
	if rayerror.IsSetupFailure(message) {
		finding.Cause = RuntimeEnvFailed
		finding.Log = quote(rayerror.InSetup(message))
	}
	return finding
}
