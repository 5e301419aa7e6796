package rayerror

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	// routine matches what says nothing of a failure: the banner of `ray start`, notices, and native stack frames.
	routine = regexp.MustCompile(`^[\d-]+ [\d:,]+\t(V?INFO|SUCC) |ulimit: open files|` +
		`^WARNING: All log messages before absl|^I\d{4} [\d:.]+ |^\*\*\* StackTrace|^/\S+\(\S*\) \[0x`)
	startBegins = regexp.MustCompile(` -- Local node IP`)
	startEnds   = regexp.MustCompile(` -- Ray runtime started`)
	// fatal matches the last words of Ray's C++, and the complaint of `ray start` about a flag.
	fatal = regexp.MustCompile(`^\[[\d-]+ [\d:,]+ C \d+ \d+\] |^ *what\(\): |^Error: `)
	// bugReport is what Ray says of any failed check, even of a wrong password.
	bugReport       = regexp.MustCompile(` *An unexpected system state has occurred\..*? to fix it\.`)
	subprocessesEnd = regexp.MustCompile(`Some Ray subprocesses exited unexpectedly`)
	subprocess      = regexp.MustCompile(`\[exit code=`)
	logPrefix       = regexp.MustCompile(`^[\d-]+ [\d:,]+\t\w+ \S+ -- `)
)

// InCrash picks the lines of a container's log that say why it ended. If it knows of no error there, it gives all
// that is not routine. That is often nothing: when one of its processes ends, `ray start` exits before its message
// about that has left its buffer.
func InCrash(log string) []string {
	lines := Lines(log)
	lines = lines[lastIndex(lines, startEnds)+1:] // Ray has got over whatever came before
	lines = slices.DeleteFunc(lines, routine.MatchString)
	for i, line := range lines {
		lines[i] = bugReport.ReplaceAllString(logPrefix.ReplaceAllString(line, ""), "")
	}

	if at := lastIndex(lines, subprocessesEnd); at >= 0 {
		dead := slices.DeleteFunc(slices.Clone(lines[at:]), func(line string) bool { return !subprocess.MatchString(line) })
		if why := lastIndex(lines, fatal); why >= 0 {
			return slices.Concat(lines[why:why+1], lines[at:at+1], dead)
		}
		return slices.Concat(lines[at:at+1], dead)
	}
	if exception := LastException(strings.Join(lines, "\n")); exception != nil {
		return exception.Traceback
	}
	if at := lastIndex(lines, fatal); at >= 0 {
		return lines[at:]
	}
	return lines
}

// TimeToStart is how long `ray start` took to print its banner. It is false if the log does not show that.
func TimeToStart(log string) (time.Duration, bool) {
	lines := Lines(log)
	timeOf := func(pattern *regexp.Regexp) (time.Time, bool) {
		at := lastIndex(lines, pattern)
		if at < 0 {
			return time.Time{}, false
		}
		stamp, _, _ := strings.Cut(lines[at], "\t")
		moment, err := time.Parse(time.DateTime, stamp)
		return moment, err == nil
	}

	began, hasBegun := timeOf(startBegins)
	ended, hasEnded := timeOf(startEnds)
	return ended.Sub(began), hasBegun && hasEnded
}
