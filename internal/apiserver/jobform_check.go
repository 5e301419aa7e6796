package apiserver

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/boundedyaml"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/yamlerror"
)

// maxQuotedName bounds a variable's name in a message.
const maxQuotedName = 64

var (
	// shortName is the rule for the name of a job and of a pool.
	shortName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,45}[a-z0-9])?$`)
	imageName = regexp.MustCompile(`^[A-Za-z0-9\[][-\w.:/@\[\]]*$`)
	yamlLine  = regexp.MustCompile(`yaml: (line \d+):`)
)

// check refuses what Kubernetes would store, and could never run. It passes over the fields that are as in `before`.
// Each message starts with the field's name, by which the console finds its input.
func (f jobForm) check(before jobForm) error {
	makesCluster := f.clusterSelector() == nil
	isImageNew := f.Image != before.Image || f.Image == ""
	hadNoEntrypoint := f.From != nil && before.Entrypoint == "" // as with a submitter of its own
	switch {
	case !shortName.MatchString(f.Name):
		return badRequest("name is not valid: use at most 47 lower-case letters, digits and dashes, and start with a letter")
	case strings.TrimSpace(f.Entrypoint) == "" && !hadNoEntrypoint:
		return badRequest("entrypoint is empty: write a shell command, as in python train.py")
	case f.Cluster != "" && f.Pool != "":
		return badRequest("pool cannot go with cluster: give only one of them")
	case f.Pool != "" && !shortName.MatchString(f.Pool):
		return badRequest("pool is not a pool's name: choose one from kubectl get rayclusterpools")
	case makesCluster && isImageNew && !imageName.MatchString(f.Image):
		return badRequest("image is not an image's name: write it as in %s", builtInImage)
	case makesCluster && f.Workers < 0:
		return badRequest("workers is negative: use 0 or more")
	case f.RuntimeEnvYAML != before.RuntimeEnvYAML:
		return checkRuntimeEnv(f.RuntimeEnvYAML)
	}
	return nil
}

func checkRuntimeEnv(text string) error {
	env, err := rayspec.RuntimeEnv(&rayv1.RayJobSpec{RuntimeEnvYAML: text})
	if err != nil {
		return badRequest("runtimeEnvYAML %s", explainYAML(text, err))
	}

	for _, place := range rayspec.CodePlaces(env) {
		if place.IsLocal() {
			return badRequest("runtimeEnvYAML has a local path in %s, which the console cannot upload: "+
				"use a remote URI, or kubectl ray job submit", place.Field)
		}
	}

	variables, isMapping := env["env_vars"].(map[string]any)
	if !isMapping && env["env_vars"] != nil {
		return badRequest(`runtimeEnvYAML has env_vars that are not a mapping: write them as in env_vars: {A: "b"}`)
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if _, isText := variables[name].(string); !isText {
			return badRequest("runtimeEnvYAML has a value for env_vars.%s that is not a string: put it in quotes",
				clip.Text(name, maxQuotedName))
		}
	}
	return nil
}

// explainYAML takes only the line's number from the parser's error, which may quote a secret.
func explainYAML(text string, err error) string {
	const cure = "write it as in pip: [requests]"
	if errors.Is(err, boundedyaml.ErrTooLarge) {
		return err.Error()
	}
	if slips := yamlerror.Slips(text); len(slips) > 0 {
		return "is not valid YAML: " + strings.Replace(slips[0], " of the file", "", 1)
	}
	if line := yamlLine.FindStringSubmatch(err.Error()); line != nil {
		return "is not valid YAML near " + line[1] + ": " + cure
	}
	return "is not a YAML mapping: " + cure
}
