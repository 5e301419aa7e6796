package plugin

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyclient"
)

// recordedLog is a driver's log in the history.
type recordedLog struct {
	run     *pastRun
	attempt history.Attempt
	file    history.File
}

// findDriverLog gives the log of the first of the attempts that has one, or nil. A cluster's is that of its latest job.
func (a *app) findDriverLog(ctx context.Context, run *pastRun, attempts []history.Attempt) (*recordedLog, error) {
	for _, attempt := range attempts {
		files, err := a.filesOf(ctx, run, attempt)
		if err != nil {
			return nil, fmt.Errorf("listing the logs of %s: %w", run, err)
		}
		if file, found := driverLogAmong(files, attempt); found {
			return &recordedLog{run: run, attempt: attempt, file: file}, nil
		}
	}
	return nil, nil
}

func driverLogAmong(files []history.File, attempt history.Attempt) (history.File, bool) {
	for _, file := range slices.Backward(files) {
		isOwn := attempt.Submission == "" || file.Submission == attempt.Submission
		if file.Role == history.DriverLog && isOwn {
			return file, true
		}
	}
	return history.File{}, false
}

// recallLog gives the recorded log of the latest attempt that has one, for a job that exists. It is nil if there is none.
func (a *app) recallLog(ctx context.Context, job *rayv1.RayJob) *recordedLog {
	run := a.recallObject(ctx, job)
	if run == nil {
		return nil
	}
	log, err := a.findDriverLog(ctx, run, run.attemptsLatestFirst())
	if err != nil {
		a.sayUnreadable(err)
	}
	return log
}

// mayLackEnd is true unless the head was read after the attempt's end.
func (l *recordedLog) mayLackEnd() bool {
	return l.attempt.End.IsZero() || l.attempt.Ray == nil || l.attempt.Ray.Pulled.Before(l.attempt.End)
}

// printRecordedLog prints a log's last lines, or all. It gives a writer that knows where the log ended.
func (a *app) printRecordedLog(ctx context.Context, log *recordedLog, tail int, out io.Writer) (*resumingWriter, error) {
	printed := &resumingWriter{out: out}
	if tail == 0 {
		return printed, nil
	}
	contents, err := a.history.Open(ctx, log.run.Key, log.attempt.Number, log.file, historyclient.Part{TailLines: max(tail, 0)})
	if err != nil {
		return printed, fmt.Errorf("reading the log of %s: %w", log.run, err)
	}
	defer contents.Close()

	a.sayFromHistory("the driver's log"+log.run.whichAttempt(log.attempt), log.run)
	if err := copyLastLines(printed, contents, tail); err != nil {
		return printed, fmt.Errorf("the log of %s broke off: %w", log.run, err)
	}
	if log.file.Omitted > 0 && tail == allLines {
		a.say("The log lacks %s that were not recorded. A line marks each gap.", sizeInWords(int(log.file.Omitted)))
	}
	return printed, nil
}

// finishRecordedLog adds what the operator's saved log has beyond a recorded one. saved is nil if there is none.
func (a *app) finishRecordedLog(log *recordedLog, printed *resumingWriter, saved *savedTail) {
	if !log.mayLackEnd() {
		return
	}
	if saved != nil && saved.cluster == log.attempt.Cluster {
		rest, joins := printed.restOf(saved.text)
		if joins || !saved.lacksEnd {
			a.printRest(printed, rest, joins)
		}
		if !saved.lacksEnd {
			return
		}
	}
	if log.attempt.Ray != nil {
		a.say("The log may lack its end: the head was last read at %s.", localTime(log.attempt.Ray.Pulled))
	}
}

// copyLastLines trims a tail again: the recorder counts only line feeds, and carriage returns become more of them.
func copyLastLines(out io.Writer, log io.Reader, count int) error {
	if count == allLines {
		return copyWithPlainLineEnds(out, log)
	}
	end := &endKeeper{lines: count}
	if err := copyWithPlainLineEnds(end, log); err != nil {
		return err
	}
	_, err := io.WriteString(out, lastLines(string(end.text), count))
	return err
}

// endKeeper holds at least the last lines of what is written to it. It trims them each time that it has doubled.
type endKeeper struct {
	lines       int
	text        []byte
	trimmedSize int
}

func (k *endKeeper) Write(text []byte) (int, error) {
	k.text = append(k.text, text...)
	if len(k.text) > 2*k.trimmedSize {
		k.text = []byte(lastLines(string(k.text), k.lines))
		k.trimmedSize = len(k.text)
	}
	return len(text), nil
}

// copyWithPlainLineEnds changes line ends as Ray does, and holds little of a log of any size.
func copyWithPlainLineEnds(out io.Writer, log io.Reader) error {
	const maxPiece = 64 << 10
	pieces := bufio.NewScanner(log)
	pieces.Buffer(make([]byte, maxPiece), maxPiece)
	pieces.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		size := bytes.LastIndexByte(data, '\n') + 1
		if size == 0 && (atEnd || len(data) == maxPiece) {
			size = len(data)
		}
		if size == 0 {
			return 0, nil, nil
		}
		return size, data[:size], nil
	})

	for pieces.Scan() {
		if _, err := io.WriteString(out, streamLineEnds.Replace(pieces.Text())); err != nil {
			return err
		}
	}
	return pieces.Err()
}

// lineSkipper drops the first lines of what is written to it.
type lineSkipper struct {
	out   io.Writer
	lines int
}

func (s *lineSkipper) Write(text []byte) (int, error) {
	rest := text
	for s.lines > 0 && len(rest) > 0 {
		var hasEnd bool
		_, rest, hasEnd = bytes.Cut(rest, []byte("\n"))
		if hasEnd {
			s.lines--
		}
	}
	_, err := s.out.Write(rest)
	return len(text), err
}
