package plugin

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/serveversion"
)

const (
	deployFailed = "DEPLOY_FAILED"
	// tracebackLines is how much of a traceback's end is shown.
	tracebackLines = 12
)

// unpackedCode is the directory in which a node has a package's files.
var unpackedCode = regexp.MustCompile(`/\S*/runtime_resources/\w+_files/[^/\s]+/`)

// describeFailure says why a version does not serve, and what does.
func (a *app) describeFailure(service *rayv1.RayService, message string) error {
	cluster := service.Status.PendingServiceStatus
	if cluster.RayClusterName == "" {
		cluster = service.Status.ActiveServiceStatus
	}

	var failures []string
	if conditionOf(service.Status.Conditions, rayv1.ConditionStalled).Reason == reasons.ApplicationDeployFailed {
		failures = failedApplications(cluster.ApplicationStatuses)
	}
	why := rayerror.Plain(cmp.Or(strings.Join(failures, "\n"), message))
	const format = "the new version of %s does not serve: %s\n%s %s"
	return fmt.Errorf(format, targetOf(service), why, whatServes(service), a.wayBack(service))
}

// failedApplications quotes a deployment's error if there is one, since its application then only names it.
func failedApplications(applications map[string]rayv1.ApplicationStatus) []string {
	var failures []string
	for _, name := range slices.Sorted(maps.Keys(applications)) {
		application := applications[name]
		if application.Status != deployFailed {
			continue
		}

		earlier := len(failures)
		for _, part := range slices.Sorted(maps.Keys(application.ServeDeploymentStatuses)) {
			if deployment := application.ServeDeploymentStatuses[part]; deployment.Status == deployFailed {
				const format = "deployment %s of application %s failed to start:\n%s"
				failures = append(failures, fmt.Sprintf(format, part, name, quoteEnd(deployment.Message)))
			}
		}
		if len(failures) == earlier {
			failures = append(failures, fmt.Sprintf("application %s failed:\n%s", name, quoteEnd(application.Message)))
		}
	}
	return failures
}

// quoteEnd gives the end of a traceback, from the user's first frame on, with paths as the user knows them.
func quoteEnd(message string) string {
	lines := rayerror.Lines(message)
	if rayerror.IsSetupFailure(message) {
		lines = rayerror.InSetup(message)
	}
	if first := slices.IndexFunc(lines, unpackedCode.MatchString); first >= 0 {
		lines = lines[first:]
	}
	lines = lines[max(len(lines)-tracebackLines, 0):]
	return "  | " + unpackedCode.ReplaceAllString(strings.Join(lines, "\n  | "), "")
}

func whatServes(service *rayv1.RayService) string {
	status := &service.Status
	active := status.ActiveServiceStatus
	switch {
	case active.RayClusterName == "" || !meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionReady):
		return "Nothing is serving."
	case len(failedApplications(active.ApplicationStatuses)) > 0:
		return "It was deployed in place, so only the earlier replicas that Serve has not stopped still answer."
	default:
		return fmt.Sprintf("The earlier version is still serving, on RayCluster %s.", active.RayClusterName)
	}
}

func (a *app) wayBack(service *rayv1.RayService) string {
	if _, err := serveversion.Previous(service); err != nil {
		return "Correct that, and deploy again."
	}
	return fmt.Sprintf("Correct that and deploy again, or run `%s`.", a.suggest(service.Namespace, "serve rollback", service.Name))
}

// printAddresses says how to reach a service that serves.
func (a *app) printAddresses(service *rayv1.RayService) {
	if service.Status.Reason != reasons.Serving && service.Status.Message != "" {
		a.say("Warning: %s", rayerror.Plain(service.Status.Message))
	}
	a.print("%s is serving", targetOf(service))

	serveConfig, _ := rayspec.ServeConfig(&service.Spec) // it serves
	if rayspec.ProxyLocation(serveConfig) == rayspec.ProxyDisabled {
		return
	}
	for _, application := range mappingsIn(decodeMapping(serveConfig)["applications"]) {
		prefix, given := application["route_prefix"]
		if !given {
			prefix = "/"
		}
		if prefix != nil {
			a.print("  %s: %s%s", nameOfApplication(application), addressOf(service), prefix)
		}
	}
	a.print("From this machine: %s", a.suggest(service.Namespace, "session", targetOf(service).String()))
}

// addressOf is where clients inside Kubernetes send their requests.
func addressOf(service *rayv1.RayService) string {
	if service.Status.ActiveServiceStatus.TrafficRoutedPercent != nil {
		return "through the HTTPRoute " + desired.ServiceBuilder{Service: service}.RouteName() + ", at "
	}

	name := desired.ServeServiceNameOf(service.Name)
	port := rayspec.WantedServePorts(&service.Spec).HTTP
	if own := service.Spec.ServeService; own != nil {
		name = cmp.Or(own.Name, name)
		for _, declared := range own.Spec.Ports {
			if declared.Name == rayspec.ServePortName {
				port = declared.Port
			}
		}
	}
	return fmt.Sprintf("http://%s.%s.svc:%d", name, service.Namespace, port)
}
