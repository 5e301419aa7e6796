package fake

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// DriverNode is the id of the node on which every driver runs.
const DriverNode = "5f1d0c7a9be3426d8c07a1e4b6f2d9380c5e7a41b3d68f20e9c4a175"

const defaultStartup = 100 * time.Millisecond

// Jobs is one head's jobs. A job is PENDING for Startup, then RUNNING for Duration, and then it ends.
//
// Of an entrypoint, two commands have an effect: "echo TEXT" adds a line to the log, and "exit CODE" sets the
// exit code. So "echo oops; exit 3" fails, and an entrypoint without "exit" succeeds.
type Jobs struct {
	Session string
	// Startup is a tenth of a second if it is zero.
	Startup  time.Duration
	Duration time.Duration
	// Started, if set, is told of each job that is accepted.
	Started func(id string)

	mutex     sync.Mutex
	byID      map[string]*job
	received  []string
	deadNodes []deadNode
	packages  map[string]*storedPackage
	// settingUp are the jobs that have yet to fetch their packages.
	settingUp []*job
}

type job struct {
	id         string
	entrypoint string
	submitted  time.Time
	starts     time.Time
	ends       time.Time
	stopped    bool
	exitCode   int
	output     string
	packages   []string
	// lacks is the package for want of which the job has failed.
	lacks string
}

// Submit accepts a job that will succeed, unless there is one with that id.
func (j *Jobs) Submit(id string) bool { return j.SubmitEntrypoint(id, "true") }

// SubmitEntrypoint accepts a job, unless there is one with that id.
func (j *Jobs) SubmitEntrypoint(id, entrypoint string) bool {
	return j.SubmitWithEnv(id, entrypoint, "")
}

// SubmitWithEnv accepts a job that fails at its start, if the head then lacks a gcs:// package that runtimeEnv names.
func (j *Jobs) SubmitWithEnv(id, entrypoint, runtimeEnv string) bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.byID[id] != nil {
		return false
	}

	added := &job{id: id, entrypoint: entrypoint, submitted: time.Now()}
	added.starts = added.submitted.Add(cmp.Or(j.Startup, defaultStartup))
	added.ends = added.starts.Add(j.Duration)
	added.interpret()
	j.awaitPackages(added, runtimeEnv)

	if j.byID == nil {
		j.byID = map[string]*job{}
	}
	j.byID[id] = added
	if j.Started != nil {
		j.Started(id)
	}
	return true
}

// Status is empty for a job that there is no record of.
func (j *Jobs) Status(id string) string {
	found, exists := j.find(id)
	if !exists {
		return ""
	}
	return found.status
}

// Received lists the bodies of the submissions that came by HTTP, rejected ones too.
func (j *Jobs) Received() []string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return slices.Clone(j.received)
}

// Print adds to the log of a job that has not ended.
func (j *Jobs) Print(id, text string) {
	j.editUnended(id, func(job *job) { job.output += text })
}

// Exit has a job's driver exit now, or as soon as it has started.
func (j *Jobs) Exit(id string, code int) {
	j.editUnended(id, func(job *job) {
		job.exitCode = code
		job.ends = time.Now()
		if job.ends.Before(job.starts) {
			job.ends = job.starts
		}
	})
}

// Stop stops a job, and reports false if it had ended already.
func (j *Jobs) Stop(id string) bool {
	return j.editUnended(id, func(job *job) {
		job.stopped = true
		job.ends = time.Now()
	})
}

func (j *Jobs) editUnended(id string, edit func(*job)) bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.settlePackages()
	found := j.byID[id]
	if found == nil || found.at(time.Now()).ended {
		return false
	}
	edit(found)
	return true
}

func (j *Jobs) find(id string) (jobState, bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.settlePackages()
	found := j.byID[id]
	if found == nil {
		return jobState{}, false
	}
	return found.at(time.Now()), true
}

func (j *job) interpret() {
	for command := range strings.SplitSeq(j.entrypoint, ";") {
		program, argument, _ := strings.Cut(strings.TrimSpace(command), " ")
		switch program {
		case "echo":
			j.output += argument + "\n"
		case "exit":
			j.exitCode, _ = strconv.Atoi(argument)
			return
		}
	}
}

// jobState is a job as it stands at one moment.
type jobState struct {
	job
	status string
	// hasDriver is false while the job is PENDING, and for good if it was stopped then.
	hasDriver bool
	ended     bool
}

func (j *job) at(now time.Time) jobState {
	state := jobState{
		job:       *j,
		hasDriver: !now.Before(j.starts) && !j.ends.Before(j.starts),
		ended:     !now.Before(j.ends),
	}
	switch {
	case j.stopped:
		state.status = "STOPPED"
	case j.lacks != "":
		state.status = "FAILED"
		state.hasDriver = false
	case !state.hasDriver:
		state.status = "PENDING"
	case !state.ended:
		state.status = "RUNNING"
	case j.exitCode == 0:
		state.status = "SUCCEEDED"
	default:
		state.status = "FAILED"
	}
	return state
}

func (s jobState) log() string {
	if !s.hasDriver {
		return ""
	}
	return fmt.Sprintf("Running entrypoint for job %s: %s\n%s", s.id, s.entrypoint, s.output)
}

func (s jobState) message() string {
	if s.lacks != "" {
		return fmt.Sprintf(packageNotFound, s.lacks)
	}
	switch s.status {
	case "PENDING":
		return "Job has not started yet."
	case "RUNNING":
		return "Job is currently running."
	case "STOPPED":
		return "Job was intentionally stopped."
	case "SUCCEEDED":
		return "Job finished successfully."
	default:
		const format = "Job entrypoint command failed with exit code %d, last available logs (truncated to 20,000 chars):\n%s"
		return fmt.Sprintf(format, s.exitCode, lastLines(s.log(), 10))
	}
}

// record is Ray's JobDetails, in which whatever is not known yet is null.
func (s jobState) record() map[string]any {
	record := map[string]any{
		"type":             "SUBMISSION",
		"submission_id":    s.id,
		"entrypoint":       s.entrypoint,
		"status":           s.status,
		"message":          s.message(),
		"start_time":       s.submitted.UnixMilli(),
		"end_time":         nil,
		"driver_node_id":   nil,
		"driver_exit_code": nil,
	}
	if s.hasDriver {
		record["driver_node_id"] = DriverNode
	}
	if s.ended {
		record["end_time"] = s.ends.UnixMilli()
	}
	if s.ended && s.hasDriver && !s.stopped {
		record["driver_exit_code"] = s.exitCode
	}
	return record
}

// lastLines gives all lines for a count of -1.
func lastLines(text string, count int) string {
	if count == -1 {
		return text
	}
	lines := slices.Collect(strings.Lines(text))
	return strings.Join(lines[max(len(lines)-count, 0):], "")
}
