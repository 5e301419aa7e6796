package fake

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"time"
)

const (
	packagesPath = "/api/packages/gcs/"
	// pinTime is how long a GET keeps a package.
	pinTime = 10 * time.Minute

	packageNotFound = "runtime_env setup failed: Failed to set up runtime environment.\n" + traceback +
		"OSError: Failed to download runtime_env file package gcs://%s from the GCS to the Ray worker node."
)

var packageURI = regexp.MustCompile(`gcs://([\w.+!-]+)`)

// storedPackage is deleted when its last pin ends. Ray also keeps one while a job uses it, which is not copied here.
type storedPackage struct {
	// data is nil for a package that is pinned and not uploaded.
	data []byte
	// pinnedUntil is zero for a package that was never pinned, which stays.
	pinnedUntil time.Time
}

func (p *storedPackage) hasExpired(at time.Time) bool {
	return !p.pinnedUntil.IsZero() && !at.Before(p.pinnedUntil)
}

// Package gives what the head stores under a name such as code.zip, or nil. It does not pin it.
func (j *Jobs) Package(name string) []byte {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.entryOf(name).data
}

// StorePackage stores a package as a PUT does.
func (j *Jobs) StorePackage(name string, data []byte) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.entryOf(name).data = data
}

func (j *Jobs) servePackage(w http.ResponseWriter, request *http.Request, name string) {
	// Ray stores nothing of a body that is cut short.
	data, err := io.ReadAll(request.Body)
	if err != nil {
		http.Error(w, traceback+"ConnectionResetError: Connection lost", http.StatusInternalServerError)
		return
	}

	j.mutex.Lock()
	defer j.mutex.Unlock()
	entry := j.entryOf(name)
	switch request.Method {
	case http.MethodPut:
		entry.data = data
	case http.MethodGet:
		entry.pinnedUntil = time.Now().Add(pinTime)
		if entry.data == nil {
			http.Error(w, fmt.Sprintf("Package gcs://%s does not exist", name), http.StatusNotFound)
		}
	default:
		http.Error(w, "405: Method Not Allowed", http.StatusMethodNotAllowed)
	}
}

func (j *Jobs) entryOf(name string) *storedPackage {
	j.settlePackages()
	if j.packages == nil {
		j.packages = map[string]*storedPackage{}
	}
	if j.packages[name] == nil {
		j.packages[name] = &storedPackage{}
	}
	return j.packages[name]
}

func (j *Jobs) awaitPackages(added *job, runtimeEnv string) {
	for _, match := range packageURI.FindAllStringSubmatch(runtimeEnv, -1) {
		added.packages = append(added.packages, match[1])
	}
	if len(added.packages) > 0 {
		j.settingUp = append(j.settingUp, added)
	}
}

// settlePackages catches up with the clock: jobs that have started fetch their packages, and pins end.
func (j *Jobs) settlePackages() {
	now := time.Now()
	hasStarted := func(job *job) bool { return !now.Before(job.starts) }
	for _, job := range j.settingUp {
		if hasStarted(job) && !job.stopped {
			j.fetchPackages(job)
		}
	}
	j.settingUp = slices.DeleteFunc(j.settingUp, hasStarted)
	maps.DeleteFunc(j.packages, func(_ string, entry *storedPackage) bool { return entry.hasExpired(now) })
}

func (j *Jobs) fetchPackages(job *job) {
	for _, name := range job.packages {
		entry := j.packages[name]
		if entry == nil || entry.data == nil || entry.hasExpired(job.starts) {
			job.lacks = name
			job.ends = job.starts
			return
		}
	}
}
