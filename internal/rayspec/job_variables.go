package rayspec

import rayv1 "github.com/heliostat/heliostat/api/v1"

// The variables that tell a job who it is, besides rayv1.EnvOutputDir.
const (
	EnvJobName    = "HELIOSTAT_JOB_NAME"
	EnvJobUID     = "HELIOSTAT_JOB_UID"
	EnvJobAttempt = "HELIOSTAT_JOB_ATTEMPT"
)

// IsAttemptVariable reports whether the operator sets a variable for each attempt. Its value is no secret, so it is
// not masked in logs as the rest of a runtime environment is.
func IsAttemptVariable(name string) bool {
	return name == EnvJobName || name == EnvJobUID || name == EnvJobAttempt || name == rayv1.EnvOutputDir
}
