package plugin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// setReplicas applies each --replicas to an application of a Serve config. running names the deployments that
// the application has now.
func setReplicas(application map[string]any, settings, running []string) error {
	for _, setting := range settings {
		name, amount, named := strings.Cut(setting, "=")
		if !named && len(running) == 1 {
			name = running[0]
			amount = setting
		} else if !named || name == "" {
			const format = "--replicas %s does not say of which deployment: " +
				"put the name of its class or function first, as in --replicas Model=2"
			return fmt.Errorf(format, setting)
		}

		if amount == "" {
			removeDeployment(application, name)
			continue
		}
		if !setAmount(findOrAddDeployment(application, name), amount) {
			return fmt.Errorf("--replicas %s has no valid amount: write %s=2, or %[2]s=0-5 to scale with the load", setting, name)
		}
	}
	return nil
}

// setAmount takes N or MIN-MAX, and reports whether the amount is valid.
func setAmount(deployment map[string]any, amount string) bool {
	first, second, isRange := strings.Cut(amount, "-")
	least, err := strconv.ParseUint(first, 10, 31)
	if err != nil {
		return false
	}
	if !isRange {
		// Only an explicit null turns off the autoscaling that the code itself asks for.
		deployment["autoscaling_config"] = nil
		deployment["num_replicas"] = least
		return least > 0
	}

	most, err := strconv.ParseUint(second, 10, 31)
	autoscaling := mappingAt(deployment, "autoscaling_config")
	autoscaling["min_replicas"] = least
	autoscaling["max_replicas"] = most
	delete(deployment, "num_replicas")
	return err == nil && most >= max(least, 1)
}

func findOrAddDeployment(application map[string]any, name string) map[string]any {
	for _, deployment := range mappingsIn(application["deployments"]) {
		if deployment["name"] == name {
			return deployment
		}
	}
	added := map[string]any{"name": name}
	listed, _ := application["deployments"].([]any)
	application["deployments"] = append(listed, added)
	return added
}

// removeDeployment leaves a deployment to its code. Serve refuses settings for one that the code no longer has.
func removeDeployment(application map[string]any, name string) {
	listed, _ := application["deployments"].([]any)
	listed = slices.DeleteFunc(listed, func(entry any) bool {
		deployment, _ := entry.(map[string]any)
		return deployment["name"] == name
	})
	application["deployments"] = listed
	if len(listed) == 0 {
		delete(application, "deployments")
	}
}
