package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyclient"
)

const (
	tasksShown    = 5
	logLinesShown = 20
	// logBytesShown bounds what is read of a log whose lines are long.
	logBytesShown = 16 << 10
)

// runReport is what `history NAME` shows.
type runReport struct {
	*history.Record
	// FailedTasks are the latest failures of the latest attempt that has any.
	FailedTasks *failedTasks `json:"failedTasks,omitempty"`
	// LogEnd is of the latest attempt that has a driver's log.
	LogEnd *logEnd `json:"logEnd,omitempty"`
}

type failedTasks struct {
	Attempt int `json:"attempt"`
	history.List[history.Task]
}

type logEnd struct {
	Attempt    int      `json:"attempt"`
	Submission string   `json:"submission,omitempty"`
	Lines      []string `json:"lines"`
}

func (r *historyRequest) show(ctx context.Context, text string, query history.Query) error {
	run, err := r.find(ctx, text, query)
	if err != nil {
		return err
	}
	if run.among > 1 {
		list := r.suggest(run.Namespace, "history --name", run.named)
		r.say("This is the latest of %d runs named %s: `%s` lists them.", run.among, run.named, list)
	}

	// The outcome is worth showing even if the rest cannot be read.
	tasks, tasksErr := r.readFailedTasks(ctx, run)
	end, logErr := r.readLogEnd(ctx, run)
	report := runReport{Record: run.Record, FailedTasks: tasks, LogEnd: end}
	err = r.printData(*r.format, report, func() { r.drawHarmlessly(func() { r.drawRun(report) }) })
	return errors.Join(err, tasksErr, logErr)
}

func (r *historyRequest) find(ctx context.Context, text string, query history.Query) (*pastRun, error) {
	wanted, err := parseRun(text)
	if err != nil {
		return nil, err
	}
	query.Name = wanted.name
	query.Limit = 0
	runs, err := r.runsIn(ctx, r.namespace(), query)
	if err != nil {
		return nil, err
	}

	run, err := r.readLatest(ctx, wanted, runs.Items)
	if errors.Is(err, historyclient.ErrNotFound) {
		const format = "no run of %q was found in namespace %s: `%s` lists those that are recorded"
		return nil, fmt.Errorf(format, text, r.namespace(), r.suggest(r.namespace(), "history"))
	}
	return run, err
}

func (a *app) readFailedTasks(ctx context.Context, run *pastRun) (*failedTasks, error) {
	for _, attempt := range run.attemptsLatestFirst() {
		tasks, err := itemsOf[history.Task](ctx, a, run, attempt, history.FailedTasks, tasksShown)
		if err != nil {
			return nil, fmt.Errorf("reading the failed tasks: %w", err)
		}
		if len(tasks.Items) > 0 {
			return &failedTasks{Attempt: attempt.Number, List: tasks}, nil
		}
	}
	return nil, nil
}

func (a *app) readLogEnd(ctx context.Context, run *pastRun) (*logEnd, error) {
	log, err := a.findDriverLog(ctx, run, run.attemptsLatestFirst())
	if err != nil || log == nil {
		return nil, err
	}

	part := historyclient.Part{Offset: max(log.file.Size-logBytesShown, 0), Length: logBytesShown}
	contents, err := a.history.Open(ctx, run.Key, log.attempt.Number, log.file, part)
	if err != nil {
		return nil, fmt.Errorf("reading the driver's log: %w", err)
	}
	defer contents.Close()
	text, err := io.ReadAll(contents)
	if err != nil {
		return nil, fmt.Errorf("reading the driver's log: %w", err)
	}

	end := &logEnd{Attempt: log.attempt.Number, Submission: log.file.Submission, Lines: []string{}}
	for line := range strings.Lines(lastLines(streamLineEnds.Replace(string(text)), logLinesShown)) {
		end.Lines = append(end.Lines, strings.TrimSuffix(line, "\n"))
	}
	return end, nil
}
