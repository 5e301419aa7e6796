package rayerror

import (
	"regexp"
	"strings"
)

var (
	setupFailure = regexp.MustCompile(
		`runtime_env setup failed|Failed to set ?up runtime environment|RuntimeEnvSetupError|Runtime env setup for app`)
	// installerError matches the errors of pip, uv and conda.
	installerError = regexp.MustCompile(`^\s*(ERROR: |error: |× |╰─▶ |\w*(Conda|Packages|Unsatisfiable)\w*Error\b)`)
	credentials    = regexp.MustCompile(`://[^/\s@]+@`)
)

// IsSetupFailure reports whether a message says that a runtime environment could not be set up.
func IsSetupFailure(message string) bool { return setupFailure.MatchString(message) }

// InSetup picks the error from such a message: the installer's own words if there are any, else Ray's exception.
func InSetup(message string) []string {
	message = credentials.ReplaceAllString(message, "://"+Hidden+"@")
	lines := Lines(message)

	var ofInstaller []string
	for _, line := range lines {
		if installerError.MatchString(line) {
			ofInstaller = append(ofInstaller, strings.TrimSpace(line))
		}
	}
	if len(ofInstaller) > 0 {
		return ofInstaller
	}
	if at := lastExceptionLine(lines); at >= 0 {
		return lines[at:]
	}
	return lines
}
