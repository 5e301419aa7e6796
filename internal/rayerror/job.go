package rayerror

import (
	"cmp"
	"strings"

	"github.com/heliostat/heliostat/internal/clip"
)

// maxSummary fits a column of a table.
const maxSummary = 200

// Job is what is known of a job that Ray reports as failed.
type Job struct {
	// Message is Ray's, which ends with the last ten lines of the log.
	Message string
	// Log is the end of the driver's, or empty.
	Log      string
	ExitCode *int32
}

// NeverStarted reports whether the job's runtime environment could not be set up.
func (j Job) NeverStarted() bool {
	firstLine, _, _ := strings.Cut(j.Message, "\n")
	return IsSetupFailure(firstLine)
}

// WasKilled reports whether a signal ended the driver. A shell adds 128 to its number, and Python negates it.
func (j Job) WasKilled() bool {
	const lastSignal = 64
	if j.ExitCode == nil {
		return false
	}
	byShell := *j.ExitCode > 128 && *j.ExitCode <= 128+lastSignal
	return byShell || *j.ExitCode < 0
}

// Exception is the one that ended the driver, or nil.
func (j Job) Exception() *Exception {
	if j.WasKilled() {
		return nil
	}
	return cmp.Or(LastException(j.Log), LastException(j.Message))
}

// Summary is the job's error in one short line, or empty.
func (j Job) Summary() string {
	exception := j.Exception()
	switch {
	case j.NeverStarted():
		return summarizeSetup(j.Message)
	case exception == nil:
		return ""
	case IsSetupFailure(exception.Text):
		return summarizeSetup(exception.Text)
	}
	return clip.Text(exception.Summary, maxSummary)
}

func summarizeSetup(message string) string {
	return clip.Text("RuntimeEnvSetupError: "+InSetup(message)[0], maxSummary)
}
