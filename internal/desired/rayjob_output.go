package desired

import rayv1 "github.com/heliostat/heliostat/api/v1"

// makeOutputDir goes before an entrypoint. Only the driver's own shell can make the directory: the operator runs no
// command in a pod, and Ray chooses the driver's node.
const makeOutputDir = `mkdir -p "$` + rayv1.EnvOutputDir + `"; `

// outputDir is empty for a job that has no output.
func (j JobBuilder) outputDir() string {
	if j.Job.Status.Output == nil {
		return ""
	}
	return j.Job.Status.Output.Directory
}

func (j JobBuilder) withOutputDir(entrypoint string) string {
	if j.outputDir() == "" {
		return entrypoint
	}
	return makeOutputDir + entrypoint
}
