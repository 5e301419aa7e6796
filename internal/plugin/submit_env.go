package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
)

// payload is what Ray needs for a job, besides what its RayJob says.
type payload struct {
	// env is the runtime environment, with URIs in place of local paths.
	env  map[string]any
	code localCode
	// variables belong in env's env_vars. They may be secrets, so they are never written into a RayJob.
	variables map[string]string
	metadata  map[string]string
}

// readPayload reads and packs all that comes from this machine.
func (s *submission) readPayload() (*payload, error) {
	metadata, err := s.readMetadata()
	if err != nil {
		return nil, err
	}
	env, err := s.readRuntimeEnv()
	if err != nil {
		return nil, err
	}

	p := &payload{env: env, metadata: metadata, variables: map[string]string{}}
	// The env_vars of a RayJob's own file stay where their author put them.
	if s.replacesRuntimeEnv() {
		if err := p.takeVariables(); err != nil {
			return nil, err
		}
	}

	p.code, err = s.packCode(env)
	if errors.Is(err, fs.ErrNotExist) && s.pathsMayBeTheSubmitters() {
		p.code = nil
		p.env, err = s.readRuntimeEnv()
	}
	if err != nil {
		return nil, err
	}
	maps.Copy(p.variables, hideCredentials(p.env, credentialPrefix))
	return p, nil
}

func (s *submission) replacesRuntimeEnv() bool {
	return s.runtimeEnvJSON != "" || s.runtimeEnvFile != ""
}

// pathsMayBeTheSubmitters is true of a file's own paths, if the job has a submitter that uploads what its pod has.
func (s *submission) pathsMayBeTheSubmitters() bool {
	return hasSubmitter(s.job) && !s.replacesRuntimeEnv() && s.workingDir == ""
}

func (s *submission) readMetadata() (map[string]string, error) {
	metadata := maps.Clone(s.job.Spec.Metadata)
	if s.metadataJSON == "" {
		return metadata, nil
	}
	if err := json.Unmarshal([]byte(s.metadataJSON), &metadata); err != nil {
		return nil, errors.New(`--metadata-json is not a JSON object of strings: write it as in {"team": "vision"}`)
	}
	return metadata, nil
}

func (s *submission) readRuntimeEnv() (map[string]any, error) {
	env, err := s.parseRuntimeEnv(s.runtimeEnvFile, cmp.Or(s.runtimeEnvJSON, s.job.Spec.RuntimeEnvYAML))
	if err != nil {
		return nil, err
	}
	keepsOwnDir := env["working_dir"] != nil && s.project.workingDirGivesWay()
	if s.workingDir != "" && !keepsOwnDir {
		env["working_dir"] = s.workingDir
	}
	return env, nil
}

// takeVariables moves env_vars out of the runtime environment.
func (p *payload) takeVariables() error {
	taken, err := takeEnvVars(p.env)
	maps.Copy(p.variables, taken)
	return err
}

// envWithVariables is the whole runtime environment, for a request that goes straight to Ray.
func (p *payload) envWithVariables() map[string]any {
	if len(p.variables) == 0 {
		return p.env
	}

	all := map[string]any{}
	plain, _ := p.env["env_vars"].(map[string]any)
	for name, value := range p.variables {
		all[name] = value
	}
	maps.Copy(all, plain)

	env := maps.Clone(p.env)
	env["env_vars"] = all
	return env
}

func (p *payload) needsStoring() bool { return len(p.code) > 0 || len(p.variables) > 0 }
