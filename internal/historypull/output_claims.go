package historypull

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/heliostat/heliostat/internal/history"
)

// output decides which of the nodes' files make up a job's output, within one pull.
type output struct {
	budgets    Budgets
	driverNode string
	// stored has the files of earlier pulls, by name. It does not change.
	stored map[string]history.File

	lock sync.Mutex
	// files and directories have the names that are taken, and claimed those that a node has listed in this pull.
	files, directories, claimed map[string]bool
	bytes                       int64
	// gaps has an example, or nothing, for each kind of file that is missing.
	gaps map[string]string
}

func newOutput(budgets Budgets, driverNode string, files []history.File) *output {
	o := &output{
		budgets:     budgets,
		driverNode:  driverNode,
		stored:      map[string]history.File{},
		files:       map[string]bool{},
		directories: map[string]bool{},
		claimed:     map[string]bool{},
		gaps:        map[string]string{},
	}
	for _, file := range files {
		if file.Role == history.Output {
			o.stored[file.Name] = file
			o.bytes += file.Size
			o.take(file.Name)
		}
	}
	return o
}

func (o *output) take(name string) {
	o.files[name] = true
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		o.directories[dir] = true
	}
}

// claim reports whether a pod's file is to be copied. It is not if its name clashes, or the budget has no room.
func (o *output) claim(name string, at *site) bool {
	o.lock.Lock()
	defer o.lock.Unlock()

	earlier, wasStored := o.stored[name]
	isAnothers := wasStored && earlier.Pod != at.pod && at.node != o.driverNode
	if o.claimed[name] || isAnothers || o.directories[name] || o.isBelowFile(name) {
		o.addGap("files whose names another node had used", fmt.Sprintf("%.100q", name))
		return false
	}
	if !wasStored && len(o.files) >= o.budgets.OutputFiles {
		o.addGap(o.pastFiles(), "")
		return false
	}
	o.claimed[name] = true
	o.take(name)
	return true
}

func (o *output) isBelowFile(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if o.files[dir] {
			return true
		}
	}
	return false
}

// reserve reports whether the budget has room for so many more bytes, and takes it. Fewer than none give room back.
func (o *output) reserve(name string, bytes int64) bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	if bytes > 0 && o.bytes+bytes > o.budgets.OutputBytes {
		o.addGap("the files that did not fit in the budget of "+inWords(o.budgets.OutputBytes), fmt.Sprintf("%.100q", name))
		return false
	}
	o.bytes += bytes
	return true
}

func (o *output) pastFiles() string {
	return fmt.Sprintf("the files past the budget of %d", o.budgets.OutputFiles)
}

func (o *output) lack(what, example string) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.addGap(what, example)
}

// addGap keeps the example that sorts first, so that the words do not change from pull to pull.
func (o *output) addGap(what, example string) {
	const maxGaps = 10
	earlier, isKnown := o.gaps[what]
	if isKnown {
		o.gaps[what] = min(earlier, example)
	} else if len(o.gaps) < maxGaps {
		o.gaps[what] = example
	}
}

// describeGaps is empty if nothing is missing.
func (o *output) describeGaps() string {
	var gaps []string
	for _, what := range slices.Sorted(maps.Keys(o.gaps)) {
		if example := o.gaps[what]; example != "" {
			what += " (such as " + example + ")"
		}
		gaps = append(gaps, what)
	}
	if len(gaps) == 0 {
		return ""
	}
	return "The output lacks " + strings.Join(gaps, ", and ") + "."
}
