package rayerror

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// maxLinesAfter is how much may follow a traceback that ended its program. The program handled an earlier one.
	maxLinesAfter = 70
	// messageLines is how many lines of an exception's message are quoted.
	messageLines = 4
)

var (
	// relayed matches what Ray copies into a driver's log from its other processes, and from a dead raylet's log.
	relayed       = regexp.MustCompile(`^\((raylet|autoscaler|gcs_server|.*?\bpid=\w+)[^)]*\) |^ +\[[\d-]+ [\d:,]+ [IW] \d+ \d+\] `)
	exceptionLine = regexp.MustCompile(`^[A-Za-z_][\w.<>]*(\([\w.]+\))?(:( .*)?)?$`)
	raysException = regexp.MustCompile(`^ray\.exceptions\.\w+`)
	tracebackHead = regexp.MustCompile(`Traceback \(most recent call last\):$|^User exception:$`)
	frame         = regexp.MustCompile(`^ +File "`)
	raysFrame     = regexp.MustCompile(`^ +File "(.*/site-packages/(ray|click)/|python/ray/)`)
	underline     = regexp.MustCompile(`^ *[~^]+$`)
	remoteCall    = regexp.MustCompile(`ray::(.+?)\(\) \(pid=`)
)

// Exception is the error at the end of a Python traceback.
type Exception struct {
	// Summary is its first line, as in "ValueError: bad shape".
	Summary string
	// Remote is the task or the actor's method that raised it. It is empty for the program's own.
	Remote string
	// Traceback leaves out Ray's own frames, and ends with the first lines of the message.
	Traceback []string
	// Text is all from the traceback's start to the end of the log.
	Text string
}

// Type is the exception's class, as in "ValueError".
func (e *Exception) Type() string {
	class, _, _ := strings.Cut(e.Summary, ":")
	return class
}

// LastException finds the exception with which a log or a message ends, or is nil.
func LastException(text string) *Exception {
	lines := slices.DeleteFunc(Lines(text), relayed.MatchString)
	at := lastExceptionLine(lines)
	if at < 0 || len(lines)-at > maxLinesAfter {
		return nil
	}

	start := max(lastIndex(lines[:at], tracebackHead), 0)
	found := &Exception{
		Summary:   strings.TrimPrefix(lines[at], "ray.exceptions."),
		Traceback: append(withoutRaysFrames(lines[start:at]), lines[at:min(at+messageLines, len(lines))]...),
		Text:      strings.Join(lines[start:], "\n"),
	}
	// A task passes on the errors of those that it waits for, so the last one named is the origin.
	if call := lastIndex(lines[start:at], remoteCall); call >= 0 {
		found.Remote = remoteCall.FindStringSubmatch(lines[start+call])[1]
	}
	return found
}

// lastExceptionLine needs no header, because Ray's message about a job has only the last ten lines of its log.
func lastExceptionLine(lines []string) int {
	found := -1
	afterFrame := false
	for i, line := range lines {
		if isIndented(line) {
			afterFrame = afterFrame || frame.MatchString(line)
			continue
		}
		endsFrames := afterFrame && exceptionLine.MatchString(line)
		if endsFrames || raysException.MatchString(line) {
			found = i
		}
		afterFrame = false
	}
	return found
}

func withoutRaysFrames(lines []string) []string {
	var kept []string
	inRay := false
	for _, line := range lines {
		if frame.MatchString(line) || !isIndented(line) {
			inRay = raysFrame.MatchString(line)
		}
		if !inRay && !underline.MatchString(line) {
			kept = append(kept, line)
		}
	}
	return kept
}

func isIndented(line string) bool { return strings.HasPrefix(line, " ") }
