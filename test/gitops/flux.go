package gitops

import (
	"fmt"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

type healthCheck struct{ APIVersion, Kind, InProgress, Failed, Current string }

// FluxStatus judges an object by the healthCheckExprs of its kind, in Flux's order.
func FluxStatus(object *unstructured.Unstructured) (status.Status, error) {
	check, err := healthCheckOf(object)
	if err != nil {
		return "", err
	}

	observed, found, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	if found && observed != object.GetGeneration() {
		return status.InProgressStatus, nil
	}

	for _, step := range []struct {
		expression string
		verdict    status.Status
	}{
		{expression: check.InProgress, verdict: status.InProgressStatus},
		{expression: check.Failed, verdict: status.FailedStatus},
		{expression: check.Current, verdict: status.CurrentStatus},
	} {
		if step.expression == "" {
			continue
		}
		program, err := parseCEL(step.expression)
		if err != nil {
			return "", err
		}

		result, _, err := program.Eval(object.Object)
		if err != nil {
			return status.UnknownStatus, nil //nolint:nilerr // Flux goes on waiting
		}
		if result.Value() == true {
			return step.verdict, nil
		}
	}
	return status.InProgressStatus, nil
}

func healthCheckOf(object *unstructured.Unstructured) (healthCheck, error) {
	var kustomization struct {
		Spec struct{ HealthCheckExprs []healthCheck }
	}
	if err := readYAML("config/gitops/flux-kustomization.yaml", &kustomization); err != nil {
		return healthCheck{}, err
	}

	for _, check := range kustomization.Spec.HealthCheckExprs {
		if check.APIVersion == object.GetAPIVersion() && check.Kind == object.GetKind() {
			return check, nil
		}
	}
	return healthCheck{}, fmt.Errorf("there are no expressions for %s", object.GetKind())
}

// parseCEL checks no types, as Flux checks none.
func parseCEL(expression string) (cel.Program, error) {
	environment, err := cel.NewEnv()
	if err != nil {
		return nil, err
	}
	parsed, issues := environment.Parse(expression)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	return environment.Program(parsed)
}
