package ray

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// agentLogs is where each node's agent serves its log directory as static files.
const agentLogs = "/logs"

// maxIndex bounds the page that lists a directory.
const maxIndex = 16 << 20

var (
	indexEntry   = regexp.MustCompile(`^<li><a href="([^"]*)">`)
	contentRange = regexp.MustCompile(`^bytes (?:(\d{1,15})-\d{1,15}|\*)/(\d{1,15})$`)
)

// Agent reads one node's logs from that node itself. Unlike the dashboard it reads from an offset, and costs the head
// nothing. Its calls have no deadline but their context's.
type Agent struct {
	HTTP *http.Client
	// URL has the pod's address and the agent's port. Token is the dashboard's.
	Dashboard
}

// Part is some of a file. Close it.
type Part struct {
	io.ReadCloser
	// FileSize is that of the whole file.
	FileSize int64
	// Version changes when the file does.
	Version string
}

// Open reads a file from one offset up to a higher one, or as much of that as it has. A file that is missing is
// ErrUnreadable, and so is a link that leads out of the log directory.
func (a Agent) Open(ctx context.Context, name string, from, to int64) (Part, error) {
	response, err := a.ask(ctx, name, http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", from, to-1)}})
	if err != nil {
		return Part{}, err
	}

	match := contentRange.FindStringSubmatch(response.Header.Get("Content-Range"))
	isPart := match != nil && response.StatusCode == http.StatusPartialContent && match[1] == strconv.FormatInt(from, 10)
	isPastEnd := match != nil && response.StatusCode == http.StatusRequestedRangeNotSatisfiable
	if !isPart && !isPastEnd {
		defer response.Body.Close()
		return Part{}, agentError(response)
	}

	part := Part{ReadCloser: response.Body, Version: response.Header.Get("Etag")}
	part.FileSize, _ = strconv.ParseInt(match[2], 10, 64) // the pattern admits only numbers
	if isPastEnd {
		_, _ = io.CopyN(io.Discard, response.Body, maxErrorLine) // so that the connection can be used again
		response.Body.Close()
		part.ReadCloser = http.NoBody
	}
	return part, nil
}

// ListDirectory answers as the Client's does, and gives the first names along with ErrTooManyFiles. A link to a
// directory is empty.
func (a Agent) ListDirectory(ctx context.Context, dir string, most int) ([]string, error) {
	response, err := a.ask(ctx, dir, http.Header{})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound && dir != "." {
		return nil, nil
	}
	if response.StatusCode != http.StatusOK {
		return nil, agentError(response)
	}

	var names []string
	isIndex := false
	lines := bufio.NewScanner(io.LimitReader(response.Body, maxIndex))
	for lines.Scan() {
		isIndex = isIndex || strings.HasPrefix(lines.Text(), "<h1>Index of ")
		name := nameInIndex(lines.Text(), dir)
		if name == "" {
			continue
		}
		if len(names) == most {
			return names, ErrTooManyFiles
		}
		names = append(names, name)
	}
	if lines.Err() == nil && !isIndex {
		return nil, errors.New("the agent's answer is not a list of files")
	}
	return names, lines.Err()
}

// nameInIndex is empty unless a line of an index names an entry of the directory.
func nameInIndex(line, dir string) string {
	const maxPath = 1 << 10
	match := indexEntry.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	target, err := url.PathUnescape(match[1])
	name, isInLogs := strings.CutPrefix(target, agentLogs+"/")
	if err != nil || !isInLogs || len(name) > maxPath || path.Clean(name) != name || path.Dir(name) != dir {
		return ""
	}

	name = strings.Clone(name)
	if strings.HasSuffix(line, "/</a></li>") {
		return name + "/"
	}
	return name
}

func (a Agent) ask(ctx context.Context, name string, headers http.Header) (*http.Response, error) {
	target := url.URL{Path: path.Join(agentLogs, path.Clean("/"+name))}
	if name == "." {
		target.Path += "/"
	}
	outgoing, err := http.NewRequestWithContext(ctx, http.MethodGet, a.URL+target.EscapedPath(), nil)
	if err != nil {
		return nil, err
	}
	outgoing.Header = headers
	outgoing.Header.Set("Accept-Encoding", "identity")
	a.authorize(outgoing.Header)

	response, err := withoutRedirects(a.HTTP).Do(outgoing)
	if err != nil {
		return nil, fmt.Errorf("the agent cannot be reached: %w", errors.Unwrap(unreachable(err)))
	}
	return response, nil
}

func agentError(response *http.Response) error {
	// A refused token has an explanation, and a file that cannot be read has none.
	explanation, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorLine))
	isForbiddenFile := response.StatusCode == http.StatusForbidden && len(explanation) == 0
	if response.StatusCode == http.StatusNotFound || isForbiddenFile {
		return ErrUnreadable
	}
	return fmt.Errorf("the agent answered %d", response.StatusCode)
}
