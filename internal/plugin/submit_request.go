package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/workdir"
)

// jobRequest is what goes to Ray. The runtime environment may hold secrets, so the flags' part is kept out of the RayJob.
type jobRequest struct {
	fields   map[string]any
	packages []workdir.Package
}

func (s *submission) buildRequest() (*jobRequest, error) {
	job, err := s.jobWithRequestFlags()
	if err != nil {
		return nil, err
	}
	env, err := s.runtimeEnv(job)
	if err != nil {
		return nil, err
	}

	// Local paths are replaced as Ray's own client replaces them.
	packages, err := packLocalPaths(env)
	if err != nil {
		return nil, err
	}
	if err := s.inlineRequirements(env); err != nil {
		return nil, err
	}

	var fields map[string]any
	if err := json.Unmarshal([]byte(desired.JobBuilder{Job: job}.Request()), &fields); err != nil {
		return nil, err
	}
	fields["runtime_env"] = env
	if s.memory > 0 {
		fields["entrypoint_memory"] = s.memory
	}
	return &jobRequest{fields: fields, packages: packages}, nil
}

// jobWithRequestFlags is a copy of the job with the runtime environment and the metadata from the command line.
func (s *submission) jobWithRequestFlags() (*rayv1.RayJob, error) {
	job := s.job.DeepCopy()
	job.Status.JobID = job.Spec.JobID

	if s.runtimeEnvJSON != "" {
		job.Spec.RuntimeEnvYAML = s.runtimeEnvJSON
	}
	if s.runtimeEnvFile != "" {
		text, err := s.readText(s.runtimeEnvFile)
		if err != nil {
			return nil, err
		}
		job.Spec.RuntimeEnvYAML = string(text)
	}
	if s.metadataJSON != "" {
		if err := json.Unmarshal([]byte(s.metadataJSON), &job.Spec.Metadata); err != nil {
			return nil, errors.New(`--metadata-json is not a JSON object of strings: write it as in {"team": "vision"}`)
		}
	}
	return job, nil
}

func (s *submission) runtimeEnv(job *rayv1.RayJob) (map[string]any, error) {
	env, err := rayspec.RuntimeEnv(&job.Spec)
	if err != nil {
		// The parser's error is left out, since it may quote a secret.
		return nil, errors.New(`the runtime environment is not a YAML or JSON mapping: write it as in {"pip": ["requests"]}`)
	}
	if env == nil {
		env = map[string]any{}
	}
	if s.workingDir != "" {
		env["working_dir"] = s.workingDir
	}
	return env, nil
}

// packLocalPaths packs a local working_dir and local py_modules, and puts their URIs in their place.
func packLocalPaths(env map[string]any) ([]workdir.Package, error) {
	var excludes []string
	patterns, _ := env["excludes"].([]any)
	for _, pattern := range patterns {
		excludes = append(excludes, fmt.Sprint(pattern))
	}

	var packages []workdir.Package
	if path, local := localPath(env["working_dir"]); local {
		packed, err := workdir.Pack(path, excludes, workdir.AsWorkingDir)
		if err != nil {
			return nil, err
		}
		env["working_dir"] = packed.URI()
		packages = append(packages, packed)
	}

	modules, _ := env["py_modules"].([]any)
	for i, module := range modules {
		path, local := localPath(module)
		if !local {
			continue
		}
		packed, err := workdir.Pack(path, excludes, workdir.AsModule)
		if err != nil {
			return nil, err
		}
		modules[i] = packed.URI()
		packages = append(packages, packed)
	}
	return packages, nil
}

func localPath(value any) (string, bool) {
	path, isString := value.(string)
	return path, isString && !strings.Contains(path, "://")
}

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
	text, err := a.readText(path)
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
	text, err := a.readText(path)
	if err != nil {
		return err
	}
	fields[key] = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	return nil
}
