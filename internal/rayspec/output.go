package rayspec

import (
	"path"
	"strings"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const (
	// OutputsInLogs is the subdirectory of Ray's logs that has a directory for each job's output. Ray's dashboard
	// serves files from nowhere else, and its log monitor does not look into it.
	OutputsInLogs = "heliostat-output"

	defaultOutputKeep = 10 * time.Minute
	// LongestOutputKeep is the schema's limit for output.keepSeconds.
	LongestOutputKeep = time.Hour
)

// OutputKeep is how long a deletion waits for a client to fetch a job's output.
func OutputKeep(spec *rayv1.RayJobSpec) time.Duration {
	if spec.Output == nil || spec.Output.KeepSeconds == nil {
		return defaultOutputKeep
	}
	// An object of v1alpha1 bypasses the schema, and the validator does not see an edit to a finished job.
	return min(time.Duration(*spec.Output.KeepSeconds)*time.Second, LongestOutputKeep)
}

// OutputInLogs is a job's output directory, relative to Ray's log directory.
func OutputInLogs(job *rayv1.RayJob) string { return path.Join(OutputsInLogs, string(job.UID)) }

// OutputDir is a job's output directory on each node of a cluster.
func OutputDir(job *rayv1.RayJob, cluster *rayv1.RayClusterSpec) string {
	return path.Join(tempDir(cluster), "session_latest", "logs", OutputInLogs(job))
}

// tempDir is where Ray keeps its sessions. Workers take it from the head.
func tempDir(cluster *rayv1.RayClusterSpec) string {
	head := Head(cluster)
	if dir := strings.Trim(head.Params["temp-dir"], `"'`); dir != "" {
		return dir
	}
	for _, name := range []string{"RAY_TMPDIR", "TMPDIR"} {
		if variable, _ := head.Env(name); variable.Value != "" {
			return path.Join(variable.Value, "ray")
		}
	}
	return "/tmp/ray"
}

// OutputFetched reports whether a client has said that it has a job's output.
func OutputFetched(job *rayv1.RayJob) bool {
	uid, said := job.Annotations[rayv1.AnnotationOutputFetched]
	return said && uid == string(job.UID)
}

// OutputIsDue reports whether the operator has yet to say what became of a job's output.
func OutputIsDue(status *rayv1.RayJobStatus) bool {
	output := status.Output
	return output != nil && (output.State == rayv1.OutputPending || output.State == rayv1.OutputSaving)
}
