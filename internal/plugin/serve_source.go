package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/heliostat/heliostat/internal/boundedyaml"
	"github.com/heliostat/heliostat/internal/yamldoc"
	"github.com/heliostat/heliostat/internal/yamlerror"
)

const (
	workingDirFlag  = "working-dir"
	routePrefixFlag = "route-prefix"
)

var (
	serveEnvFlags = []string{"runtime-env", "runtime-env-json"}
	// applicationFlags describe what a Serve config has keys for.
	applicationFlags = append([]string{"app-name", routePrefixFlag, "replicas"}, serveEnvFlags...)

	configExtensions = []string{".yaml", ".yml", ".json"}
	routePrefixForm  = regexp.MustCompile(`^/(.*[^/])?$`)
	importPathForm   = regexp.MustCompile(`^[\pL\pN_-]+(\.[\pL\pN_-]+)*[:.][\pL\pN_]+$`)
)

// serveSource is what `serve deploy` is to serve: a whole Serve config, or one application and the flags about it.
type serveSource struct {
	flags          *pflag.FlagSet
	workingDir     string
	runtimeEnvFile string
	runtimeEnvJSON string
	name           string
	routePrefix    string
	replicas       []string

	// config is the file's content as JSON. Without a file, the other fields are set.
	config     string
	importPath string
	arguments  []string
	// runtimeEnv is JSON, and empty if no flag gives one. hidden has its env_vars, which may be secret.
	runtimeEnv string
	hidden     map[string]string
	// credentials are the variables that stand in for those of the requirements' URLs.
	credentials map[string]string
}

func (s *serveSource) bind(flags *pflag.FlagSet) {
	s.flags = flags
	s.credentials = map[string]string{}
	flags.StringVar(&s.workingDir, workingDirFlag, ".",
		`A directory, .zip or .tar.gz file to upload, a remote URI, or "" if the code is in the image.`)
	flags.StringVar(&s.runtimeEnvFile, "runtime-env", "", "A YAML file with the runtime environment.")
	flags.StringVar(&s.runtimeEnvJSON, "runtime-env-json", "", "The runtime environment, as JSON.")
	flags.StringVar(&s.name, "app-name", "", "The application to add or update, for a service that has several.")
	flags.StringVar(&s.routePrefix, routePrefixFlag, "/", "The path at which the application takes requests.")
	flags.StringSliceVar(&s.replicas, "replicas", nil,
		"A Serve deployment's replicas, as DEPLOYMENT=3, or DEPLOYMENT=1-5 to scale with the load. It can be repeated.")
}

// readSource takes the words after the service's name.
func (a *app) readSource(s *serveSource, what string, arguments []string) error {
	extension := strings.ToLower(filepath.Ext(what))
	if what == "-" || slices.Contains(configExtensions, extension) {
		return a.readServeConfig(s, what, arguments)
	}

	module, _, _ := strings.Cut(what, ":")
	if !importPathForm.MatchString(what) || strings.HasSuffix(module, ".py") {
		return fmt.Errorf("%q is not an import path or a .yaml file: for the variable app in src/main.py, write src.main:app", what)
	}
	if !routePrefixForm.MatchString(s.routePrefix) {
		return fmt.Errorf("--route-prefix %q must start with a slash, and not end with one: write it as in /api", s.routePrefix)
	}
	s.importPath = what
	s.arguments = arguments
	return a.readServeRuntimeEnv(s)
}

func (a *app) readServeConfig(s *serveSource, path string, arguments []string) error {
	a.passOverInProject(applicationFlags, path+" describes the applications")
	if at := slices.IndexFunc(applicationFlags, s.flags.Changed); at >= 0 {
		return fmt.Errorf("--%s cannot be used with a Serve config: put it in %s", applicationFlags[at], path)
	}
	if len(arguments) > 0 {
		return fmt.Errorf("a Serve config takes no arguments: put them in an application's args in %s", path)
	}

	text, err := a.readText(path)
	if err != nil {
		return err
	}
	if _, err := boundedyaml.ToJSON(string(text)); errors.Is(err, boundedyaml.ErrTooLarge) {
		return fmt.Errorf("%s %w: move its data into a file that the application reads", path, err)
	}
	converted, err := yamldoc.Only(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, yamlerror.Explain(string(text), err))
	}
	s.config = string(converted)
	a.project.settingsFiles = []string{path}

	if err := checkApplications(decodeMapping(s.config)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func checkApplications(config map[string]any) error {
	applications, _ := config["applications"].([]any)
	if len(applications) == 0 {
		return errors.New("it lists no applications: write it as in `applications: [{name: a, import_path: main:app}]`")
	}
	for i, entry := range applications {
		application, _ := entry.(map[string]any)
		if path, _ := application["import_path"].(string); path == "" {
			return fmt.Errorf("applications[%d] has no import_path: write it as in `import_path: main:app`", i)
		}
		if _, isMapping := application["runtime_env"].(map[string]any); !isMapping && application["runtime_env"] != nil {
			return fmt.Errorf("applications[%d].runtime_env is not a mapping: write it as in {working_dir: src}", i)
		}
	}
	return nil
}

func (a *app) readServeRuntimeEnv(s *serveSource) error {
	if s.runtimeEnvFile == "" && s.runtimeEnvJSON == "" {
		return nil
	}
	env, err := a.parseRuntimeEnv(s.runtimeEnvFile, s.runtimeEnvJSON)
	if err != nil {
		return err
	}
	s.hidden, err = takeEnvVars(env)
	if err != nil {
		return err
	}

	for _, name := range slices.Sorted(maps.Keys(s.hidden)) {
		if strings.Contains(s.hidden[name], "${") {
			a.say("Warning: %s has ${...} for Ray to expand, so its value is plain text in the RayService", name)
			mappingAt(env, "env_vars")[name] = s.hidden[name]
			delete(s.hidden, name)
		}
	}
	encoded, err := json.Marshal(env)
	s.runtimeEnv = string(encoded)
	return err
}

// decodeMapping keeps numbers as they are written. It gives an empty mapping for any other JSON, and for none.
func decodeMapping(text string) map[string]any {
	var mapping map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&mapping); err != nil || mapping == nil {
		return map[string]any{}
	}
	return mapping
}
