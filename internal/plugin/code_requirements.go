package plugin

import (
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// inlineRequirements puts the contents of pip's, uv's and conda's files in place of their paths.
func (a *app) inlineRequirements(env map[string]any) error {
	for _, installer := range []string{"pip", "uv"} {
		if err := a.inlineLines(env, installer); err != nil {
			return err
		}
	}
	pipOptions, _ := env["pip"].(map[string]any)
	if err := a.inlineLines(pipOptions, "packages"); err != nil {
		return err
	}

	// Any other string is the name of a conda environment in the image.
	path, _ := env["conda"].(string)
	if !strings.HasSuffix(path, ".yml") && !strings.HasSuffix(path, ".yaml") {
		return nil
	}
	text, err := a.readLocal(path)
	if err != nil {
		return err
	}
	env["conda"], err = rayspec.RuntimeEnv(&rayv1.RayJobSpec{RuntimeEnvYAML: string(text)})
	return err
}

// inlineLines replaces a field that is a path with the lines of that file.
func (a *app) inlineLines(fields map[string]any, key string) error {
	path, _ := fields[key].(string)
	if path == "" {
		return nil
	}
	text, err := a.readLocal(path)
	if err != nil {
		return err
	}
	fields[key] = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	return nil
}
