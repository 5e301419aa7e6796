package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// defaultApplication is Serve's name for an application that has none.
const defaultApplication = "default"

// writeServeConfig puts the source into a service's serveConfigV2, and returns the code that it then names.
// A runtime environment's variables win over a pod's, so those that the flags have replaced are taken out.
func (a *app) writeServeConfig(s *serveSource, service *rayv1.RayService, replaced func(string) bool) (localCode, error) {
	before, _ := rayspec.ServeConfig(&service.Spec) // one that cannot be read is replaced
	config := decodeMapping(cmp.Or(s.config, before))

	var code localCode
	var err error
	if s.config != "" {
		code, err = a.packApplications(s, config)
	} else {
		code, err = a.putApplication(s, config, service)
	}
	if err != nil {
		return nil, err
	}
	for _, application := range mappingsIn(config["applications"]) {
		removeVariables(application, replaced)
	}

	text, err := yaml.Marshal(config)
	if err != nil {
		return nil, err
	}
	// A config that means the same keeps its text, and so its comments.
	after, _ := rayspec.ServeConfig(&rayv1.RayServiceSpec{ServeConfigV2: string(text)}) // the validator reports a fault
	if after != before || after == "" {
		service.Spec.ServeConfigV2 = string(text)
	}
	return code, nil
}

// packApplications packs the local paths in a whole config. --working-dir is for the applications that have none.
func (a *app) packApplications(s *serveSource, config map[string]any) (localCode, error) {
	var envs []map[string]any
	for _, application := range mappingsIn(config["applications"]) {
		env := mappingAt(application, "runtime_env")
		if env["working_dir"] == nil {
			setWorkingDir(env, s.workingDir)
		}
		envs = append(envs, env)

		for _, deployment := range mappingsIn(application["deployments"]) {
			options, _ := deployment["ray_actor_options"].(map[string]any)
			if own, found := options["runtime_env"].(map[string]any); found {
				envs = append(envs, own)
			}
		}
	}

	var all localCode
	for i, env := range envs {
		code, err := a.packCode(env)
		if err != nil {
			return nil, err
		}
		s.takeCredentials(env, fmt.Sprint("config/", i))
		a.warnOfCredential(env)
		for _, packed := range code {
			if !slices.ContainsFunc(all, func(other localPackage) bool { return other.ref == packed.ref }) {
				all = append(all, packed)
			}
		}
	}
	return all, nil
}

// putApplication adds or updates one application, and keeps whatever the command line does not mention.
func (a *app) putApplication(s *serveSource, config map[string]any, service *rayv1.RayService) (localCode, error) {
	application, err := s.findOrAddApplication(config)
	if err != nil {
		return nil, err
	}
	application["import_path"] = s.importPath
	if s.flags.Changed(routePrefixFlag) {
		application["route_prefix"] = s.routePrefix
	}
	running := service.Status.ActiveServiceStatus.ApplicationStatuses[nameOfApplication(application)]
	deployments := slices.Sorted(maps.Keys(running.ServeDeploymentStatuses))
	err = errors.Join(setArguments(application, s.arguments), setReplicas(application, s.replicas, deployments))
	if err != nil {
		return nil, err
	}

	if s.runtimeEnv != "" {
		application["runtime_env"] = decodeMapping(s.runtimeEnv)
	}
	env := mappingAt(application, "runtime_env")
	hasOwnDir := s.runtimeEnv != "" && env["working_dir"] != nil
	isGiven := s.flags.Changed(workingDirFlag) && !a.project.workingDirGivesWay()
	if !hasOwnDir || isGiven {
		setWorkingDir(env, s.workingDir)
	}
	if !hasOwnDir && !s.flags.Changed(workingDirFlag) {
		a.project.defaultDir = s.workingDir
	}
	code, err := a.packCode(env)
	if err != nil {
		return nil, err
	}
	if s.runtimeEnv != "" {
		s.takeCredentials(env, nameOfApplication(application))
	}
	a.warnOfCredential(env)
	return code, nil
}

func (s *serveSource) findOrAddApplication(config map[string]any) (map[string]any, error) {
	applications := mappingsIn(config["applications"])
	matches := slices.DeleteFunc(slices.Clone(applications), func(application map[string]any) bool {
		if s.name != "" {
			return nameOfApplication(application) != s.name
		}
		return len(applications) > 1 && application["import_path"] != s.importPath
	})
	if len(matches) == 1 {
		return matches[0], nil
	}

	var names []string
	for _, application := range applications {
		names = append(names, nameOfApplication(application))
	}
	switch {
	case len(applications) > 0 && s.name == "":
		return nil, fmt.Errorf("the service has the applications %s: choose one, or a new name, with --app-name",
			strings.Join(names, ", "))
	case len(applications) > 0 && !s.flags.Changed(routePrefixFlag):
		return nil, fmt.Errorf("the application %s would be added beside %s: give it its own --route-prefix",
			s.name, strings.Join(names, ", "))
	}

	added := map[string]any{"name": cmp.Or(s.name, defaultApplication), "route_prefix": s.routePrefix}
	listed, _ := config["applications"].([]any)
	config["applications"] = append(listed, added)
	return added, nil
}

func nameOfApplication(application map[string]any) string {
	name, _ := application["name"].(string)
	return cmp.Or(name, defaultApplication)
}

func setWorkingDir(env map[string]any, path string) {
	env["working_dir"] = path
	if path == "" {
		delete(env, "working_dir")
	}
}

// setArguments passes text, as Ray's own `serve deploy` does.
func setArguments(application map[string]any, words []string) error {
	for i, word := range words {
		arguments := mappingAt(application, "args")
		key, value, hasValue := strings.Cut(word, "=")
		switch {
		case hasValue && key != "":
			arguments[key] = value
		case !hasValue && strings.HasSuffix(word, "-"):
			delete(arguments, strings.TrimSuffix(word, "-"))
		default:
			return fmt.Errorf("the application's argument %d is not KEY=VALUE: write it so, or as KEY- to remove it", i+1)
		}
		if len(arguments) == 0 {
			delete(application, "args")
		}
	}
	return nil
}

// removeVariables also removes a runtime environment that is empty, which would count as a change of code.
func removeVariables(application map[string]any, isRemoved func(string) bool) {
	env, _ := application["runtime_env"].(map[string]any)
	variables, _ := env["env_vars"].(map[string]any)
	maps.DeleteFunc(variables, func(name string, _ any) bool { return isRemoved(name) })
	if len(env) == 0 {
		delete(application, "runtime_env")
	}
}

// mappingsIn gives the entries of a list that are mappings. Any other is for Serve to refuse.
func mappingsIn(list any) []map[string]any {
	entries, _ := list.([]any)
	var mappings []map[string]any
	for _, entry := range entries {
		if mapping, ok := entry.(map[string]any); ok {
			mappings = append(mappings, mapping)
		}
	}
	return mappings
}

// mappingAt makes the mapping if there is none.
func mappingAt(parent map[string]any, key string) map[string]any {
	mapping, found := parent[key].(map[string]any)
	if !found {
		mapping = map[string]any{}
		parent[key] = mapping
	}
	return mapping
}
