package plugin

import (
	"encoding/json"
	"errors"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// jobRequest is what goes to Ray. The runtime environment may hold secrets, so the flags' part is kept out of the RayJob.
type jobRequest struct {
	fields   map[string]any
	packages localCode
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
	packages, err := s.packCode(env)
	if err != nil {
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
