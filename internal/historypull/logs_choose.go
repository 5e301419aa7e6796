package historypull

import (
	"io/fs"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"github.com/heliostat/heliostat/internal/history"
)

// unassigned stands for the job in the name of a worker that was started ahead of need.
const unassigned = "ffffffff"

var (
	// workerLog matches what a worker has printed, and setupLog the installing of a runtime environment. Each names a job.
	workerLog = regexp.MustCompile(`^worker-[0-9a-f]{1,64}-([0-9a-f]{8})-\d{1,10}\.(?:out|err)$`)
	setupLog  = regexp.MustCompile(`^runtime_env_setup-([0-9a-f]{8})\.log$`)
	// systemLog matches those of Ray's own logs that explain a failure.
	systemLog = regexp.MustCompile(`^(?:(?:raylet|gcs_server)\.(?:out|err)|` +
		`(?:monitor|dashboard|dashboard_agent|runtime_env_agent)\.(?:log|err)|ray_process_exit\.log)$`)
)

// wantedLog is a log that a pull has found.
type wantedLog struct {
	file history.File
	// path is where it is now, which may be in old/.
	path string
	// ended tells that nothing writes to it any more.
	ended bool
	// mayBeOthers tells that its name does not say whose it is, on a shared cluster.
	mayBeOthers bool
	hasBackups  bool
}

func driverLogName(job driver) string { return "job-driver-" + job.submission + ".log" }

// driverLogsOn has the attempt's own job first.
func (p *pull) driverLogsOn(at *site) []wantedLog {
	var own, others []wantedLog
	for _, job := range p.lists.drivers {
		name := driverLogName(job)
		if job.node != at.node || job.submission == "" || !fs.ValidPath(name) {
			continue
		}

		file := history.File{Role: history.DriverLog, Pod: at.pod, Name: name, Submission: job.submission}
		wanted := wantedLog{file: file, path: name, ended: job.ended}
		if job.submission == p.source.Submission {
			own = append(own, wanted)
		} else {
			others = append(others, wanted)
		}
	}
	return append(own, others...)
}

// chooseLogs picks from the names in a pod's log directory.
func (p *pull) chooseLogs(at *site, paths []string) (workers, system []wantedLog) {
	isListed := map[string]bool{}
	for _, path := range paths {
		isListed[path] = true
	}
	takesJob := p.jobFilter()

	isChosen := map[string]bool{}
	for _, path := range paths {
		name, isOld := strings.CutPrefix(path, oldDir+"/")
		if isChosen[name] {
			continue // it was moved between two listings
		}
		isChosen[name] = true

		file := history.File{Role: history.SystemLog, Pod: at.pod, Name: name}
		wanted := wantedLog{file: file, path: path, ended: isOld, hasBackups: isListed[backupName(path, 1)]}
		if job := jobIn(workerLog, name); takesJob(job) {
			wanted.file.Role = history.WorkerLog
			wanted.mayBeOthers = p.source.Shared && job == unassigned
			workers = append(workers, wanted)
		}
		isOfCluster := !p.source.Shared && systemLog.MatchString(name)
		if job := jobIn(setupLog, name); isOfCluster || takesJob(job) {
			system = append(system, wanted)
		}
	}
	return workers, system
}

// jobIn is empty if a name does not match.
func jobIn(pattern *regexp.Regexp, name string) string {
	if match := pattern.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// jobFilter tells whose logs are taken. Those of a job that is newer than the list of jobs wait for a later pull, which
// knows its secret values. The actor that runs an entrypoint belongs to an older job, which is Ray's own.
func (p *pull) jobFilter() func(job string) bool {
	var newest uint32
	for _, job := range p.lists.drivers {
		newest = max(newest, jobNumber(job.id))
	}
	own := p.own().id

	return func(job string) bool {
		switch {
		case job == "":
			return false
		case p.source.Shared && own == "":
			return false
		case p.source.Shared:
			return job == own || job == unassigned
		}
		return job == unassigned || jobNumber(job) <= newest || p.depth == Last
	}
}

// jobNumber reads a job's ID, which is a counter with its lowest byte first.
func jobNumber(id string) uint32 {
	number, _ := strconv.ParseUint(id, 16, 32) // a job without a driver has none
	return bits.ReverseBytes32(uint32(number))
}
