package joboutput

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/heliostat/heliostat/internal/ray"
)

const nodesAtOnce = 8

// survey is what the nodes have in the output directory.
type survey struct {
	// nodeOf has the node to read each name from. Names are relative, and a directory's ends with a slash.
	nodeOf map[string]string

	driverIsLost bool
	silentNodes  int
	// clashing and unreadable are names that are left out.
	clashing   []string
	unreadable []string
}

// listing is one node's answer.
type listing struct {
	names []string
	err   error
}

// survey asks the driver's node first, whose files win over others of the same name.
func (s Source) survey(ctx context.Context) (*survey, error) {
	job, err := s.Ray.Job(ctx, s.JobID)
	if err != nil {
		return nil, err
	}
	if job == nil {
		return nil, fmt.Errorf("%w with the head", ErrLost)
	}
	found := &survey{nodeOf: map[string]string{}}
	driverNeverRan := job.Node == ""
	if driverNeverRan {
		return found, nil
	}

	nodes, err := s.Ray.LiveNodes(ctx)
	if err != nil {
		return nil, err
	}
	found.driverIsLost = !slices.Contains(nodes, job.Node)
	if !found.driverIsLost {
		drivers := s.list(ctx, job.Node)
		if drivers.err != nil {
			return nil, drivers.err
		}
		found.add(job.Node, drivers.names)
	}

	others := slices.DeleteFunc(nodes, func(node string) bool { return node == job.Node })
	slices.Sort(others)
	return found, s.surveyOthers(ctx, others, found)
}

// surveyOthers goes on past a node that does not answer, since the job may have failed of that node's death.
func (s Source) surveyOthers(ctx context.Context, nodes []string, found *survey) error {
	for batch := range slices.Chunk(nodes, nodesAtOnce) {
		listings := make([]listing, len(batch))
		var asking sync.WaitGroup
		for i, node := range batch {
			asking.Go(func() { listings[i] = s.list(ctx, node) })
		}
		asking.Wait()

		for i, answer := range listings {
			if errors.Is(answer.err, ErrTooLarge) {
				return answer.err
			}
			if answer.err != nil {
				found.silentNodes++
			}
			found.add(batch[i], answer.names)
		}
		if len(found.nodeOf)+len(found.clashing) > MaxEntries {
			return errTooManyEntries
		}
	}
	return ctx.Err()
}

// list gives names that are relative to the output directory, and stay within it.
func (s Source) list(ctx context.Context, node string) listing {
	listed, err := s.Ray.ListFiles(ctx, node, s.Dir, MaxEntries)
	if errors.Is(err, ray.ErrTooManyFiles) {
		return listing{err: errTooManyEntries}
	}
	if err != nil {
		return listing{err: fmt.Errorf("the files could not be listed: %w", err)}
	}

	var names []string
	for _, inLogs := range listed {
		name, isBelow := strings.CutPrefix(inLogs, s.Dir+"/")
		if !isBelow || !isPlainName(name) {
			return listing{err: fmt.Errorf("the dashboard listed %s, which is not in the output directory", quote(inLogs))}
		}
		names = append(names, name)
	}
	return listing{names: names}
}

// add takes a node's names, except those that would overwrite an earlier node's.
func (s *survey) add(node string, names []string) {
	for _, name := range names {
		if s.clashes(name) {
			s.clashing = append(s.clashing, name)
			continue
		}
		s.nodeOf[name] = node
	}
}

// clashes reports whether a name is a file's already, lies below a file, or would make a file of a directory.
func (s *survey) clashes(name string) bool {
	if _, isDirectory := s.nodeOf[name+"/"]; isDirectory {
		return true
	}
	for step := strings.TrimSuffix(name, "/"); step != "."; step = path.Dir(step) {
		if _, isFile := s.nodeOf[step]; isFile {
			return true
		}
	}
	return false
}
