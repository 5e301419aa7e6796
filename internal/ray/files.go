package ray

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/jsonstream"
)

// The state API lists and reads any file below a node's log directory.

const (
	// liveNodesPath asks for the most that Ray gives.
	liveNodesPath = "/api/v0/nodes?filter_keys=state&filter_predicates=%3D&filter_values=ALIVE&limit=10000"
	maxLiveNodes  = 10_000
	maxNodeID     = 64

	// listTimeout is short, since a node that has just died is still listed as alive, and does not answer.
	listTimeout = 5 * time.Second
	fileTimeout = time.Minute
	// maxListing bounds the names of one listing together.
	maxListing = 512 << 10
	// errorRoom is how much of a file's end is searched for an error that Ray has put in its place.
	errorRoom = 4 << 10
)

// The errors that callers tell apart, with errors.Is.
var (
	ErrTooManyFiles = errors.New("the directory has too many entries")
	// ErrUnreadable is for a broken link, a pipe, a file that Ray may not read, or one that has just gone.
	ErrUnreadable = errors.New("it is not a regular file that Ray can read")
)

// fileReadings bounds how many jobs' files the operator holds in memory at once.
var fileReadings = newTurns(4)

// TakeTurnForFiles waits until the tenant may read files into memory, and gives the function that ends the turn.
func TakeTurnForFiles(ctx context.Context) (end func(), err error) { return fileReadings.take(ctx) }

// LiveNodes lists the ids of the nodes that are alive.
func (c Client) LiveNodes(ctx context.Context) ([]string, error) {
	var ids []string
	err := c.get(ctx, liveNodesPath, asJSON(maxLongAnswer, func(a *answer) error {
		readNode := func() error {
			node, err := readNodeRecord(a)
			if err != nil || node.State != "ALIVE" {
				return err
			}
			if len(ids) == maxLiveNodes || len(node.ID) > maxNodeID {
				return jsonstream.LimitError("it has too many nodes, or one whose id is too long")
			}
			ids = append(ids, node.ID)
			return nil
		}
		return a.Fields(stateResult(new(bool), jsonstream.Fields{"result": func() error { return a.Items(readNode) }}))
	}))
	return ids, err
}

// ListFiles lists all that is below a directory of a node's logs, in no order, and with the directory in front. The
// name of a subdirectory ends with a slash. A directory that does not exist is empty.
func (c Client) ListFiles(ctx context.Context, node, dir string, most int) ([]string, error) {
	return c.listMatches(ctx, node, dir+"/**/*", most)
}

// ListDirectory is like ListFiles, but does not look into subdirectories. The log directory itself is ".".
func (c Client) ListDirectory(ctx context.Context, node, dir string, most int) ([]string, error) {
	return c.listMatches(ctx, node, path.Join(dir, "*"), most)
}

func (c Client) listMatches(ctx context.Context, node, glob string, most int) ([]string, error) {
	query := url.Values{"node_id": {node}, "glob": {glob}, "timeout": {inSeconds(listTimeout)}}

	var names []string
	var succeeded bool
	size := 0
	err := c.get(ctx, "/api/v0/logs?"+query.Encode(), asJSON(maxAnswer, func(a *answer) error {
		readName := func() error {
			var name bytes.Buffer
			if err := a.WriteText(&name); err != nil {
				return err
			}
			size += name.Len()
			if len(names) == most || size > maxListing {
				return ErrTooManyFiles
			}
			names = append(names, name.String())
			return nil
		}
		// Ray sorts the names into the components whose logs it takes them for.
		readComponents := func() error { return a.Members(func(string) error { return a.Items(readName) }) }
		return a.Fields(jsonstream.Fields{"result": &succeeded, "data": jsonstream.Fields{"result": readComponents}})
	}))
	if err == nil && !succeeded {
		err = errors.New("the dashboard cannot list the node's files")
	}
	return names, explainFileError(err)
}

// CopyFile writes the whole of a file that ListFiles has named. The writer must bound it.
func (c Client) CopyFile(ctx context.Context, node, name string, to io.Writer) error {
	err := c.copyFileOnce(ctx, node, name, to)
	if !isCrash(err) {
		return err
	}

	// The handler of Ray 2.54 crashes on an empty file. A dashboard that is broken answers in the same words, so the
	// file counts as empty only if the handler works for a file that cannot exist, and then crashes again.
	if !c.missesFile(ctx, node, name+"/absent") {
		return err
	}
	err = c.copyFileOnce(ctx, node, name, to)
	if isCrash(err) {
		return nil
	}
	return err
}

// missesFile reports whether Ray says that a file is missing. It asks again after a crash, because a busy Ray now and
// then loses the agent's words, and takes the file to be empty.
func (c Client) missesFile(ctx context.Context, node, name string) bool {
	const (
		tries = 12
		// pause lets the burst of requests pass, during which Ray can lose several answers in a row.
		pause = 50 * time.Millisecond
	)
	for range tries {
		if err := c.copyFileOnce(ctx, node, name, io.Discard); !isCrash(err) {
			return errors.Is(err, ErrUnreadable)
		}
		time.Sleep(pause)
	}
	return false
}

// isCrash reports whether an error is the answer of Ray's web server to an exception that Ray has not caught.
func isCrash(err error) bool {
	return answered(err, http.StatusInternalServerError, "Server got itself in trouble")
}

func (c Client) copyFileOnce(ctx context.Context, node, name string, to io.Writer) error {
	query := url.Values{
		"node_id":  {node},
		"filename": {name},
		"lines":    {"-1"},
		"timeout":  {inSeconds(fileTimeout)},
		"format":   {"text"}, // Ray 2.39 would put a "1" before each chunk
	}
	read := request{method: http.MethodGet, path: "/api/v0/logs/file?" + query.Encode(), timeout: fileTimeout}

	err := c.call(ctx, read, func(_ context.Context, body io.Reader) error {
		end := &clip.Ends{End: errorRoom}
		if _, err := io.Copy(io.MultiWriter(to, end), body); err != nil {
			return err
		}
		if _, why, failed := strings.Cut(end.String(), logError); failed {
			return fmt.Errorf("the dashboard sent an error in place of a file: %s", clip.Text(why, maxErrorLine))
		}
		return nil
	})
	for _, words := range []string{"A file is not found at", "PermissionError"} {
		if answered(err, http.StatusInternalServerError, words) {
			return ErrUnreadable
		}
	}
	return explainFileError(err)
}

func explainFileError(err error) error {
	if answered(err, http.StatusInternalServerError, "UNAUTHENTICATED") {
		return errors.New("this version of Ray serves no files on a cluster with a token: use Ray 2.54 or later")
	}
	return err
}

func inSeconds(duration time.Duration) string { return strconv.Itoa(int(duration.Seconds())) }
