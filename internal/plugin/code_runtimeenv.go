package plugin

import (
	"errors"
	"fmt"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// parseRuntimeEnv reads the runtime environment in a file, or else that in a text. Without either it is empty.
func (a *app) parseRuntimeEnv(file, text string) (map[string]any, error) {
	if file != "" {
		contents, err := a.readText(file)
		if err != nil {
			return nil, err
		}
		text = string(contents)
	}

	env, err := rayspec.RuntimeEnv(&rayv1.RayJobSpec{RuntimeEnvYAML: text})
	if err != nil {
		// The parser's error is left out, since it may quote a secret.
		return nil, errors.New(`the runtime environment is not a YAML or JSON mapping: write it as in {"pip": ["requests"]}`)
	}
	if env == nil {
		env = map[string]any{}
	}
	return env, nil
}

// takeEnvVars moves env_vars out of a runtime environment.
func takeEnvVars(env map[string]any) (map[string]string, error) {
	given, isMapping := env["env_vars"].(map[string]any)
	if !isMapping && env["env_vars"] != nil {
		return nil, errors.New(`the runtime environment's env_vars is not a mapping: write it as in {"env_vars": {"A": "b"}}`)
	}

	variables := map[string]string{}
	for name, value := range given {
		text, isText := value.(string)
		if !isText {
			return nil, fmt.Errorf("the runtime environment's env_vars.%s is not a string: put its value in quotes", name)
		}
		variables[name] = text
	}
	delete(env, "env_vars")
	return variables, nil
}
