package joboutput

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/ray"
)

// maxQuotedName bounds a file's name in a message.
const maxQuotedName = 100

// ErrLost says that the files are no longer on the cluster.
var ErrLost = errors.New("the output was lost")

// Source is where a job's output is.
type Source struct {
	Ray ray.Client
	// JobID is the job's submission id.
	JobID string
	// Dir is relative to the log directory of each node.
	Dir string
}

// Collect zips a job's output from all the nodes that are alive. Its errors can be ErrTooLarge or ErrLost.
func Collect(ctx context.Context, source Source) (Archive, error) {
	found, err := source.survey(ctx)
	if err != nil {
		return Archive{}, err
	}

	archive := newArchiver()
	for _, name := range slices.Sorted(maps.Keys(found.nodeOf)) {
		err := source.add(ctx, archive, found.nodeOf[name], name)
		if errors.Is(err, ray.ErrUnreadable) {
			found.unreadable = append(found.unreadable, name)
			continue
		}
		if errors.Is(err, ErrTooLarge) {
			return Archive{}, err
		}
		if err != nil {
			return Archive{}, fmt.Errorf("the file %s could not be read: %w", quote(name), err)
		}
	}

	if archive.Files == 0 && found.driverIsLost {
		return Archive{}, fmt.Errorf("%w with the driver's node", ErrLost)
	}
	archive.Gaps = found.describeGaps()
	return archive.finish()
}

func (s Source) add(ctx context.Context, archive *archiver, node, name string) error {
	if strings.HasSuffix(name, "/") {
		return archive.addDirectory(name)
	}
	return archive.addFile(name, func(to io.Writer) error { return s.Ray.CopyFile(ctx, node, s.Dir+"/"+name, to) })
}

func (s *survey) describeGaps() string {
	var gaps []string
	if s.driverIsLost {
		gaps = append(gaps, "the driver's files, whose node was lost")
	}
	if s.silentNodes > 0 {
		gaps = append(gaps, "any files on "+plural.Count(s.silentNodes, "node")+" that could not be read")
	}
	if len(s.clashing) > 0 {
		gaps = append(gaps, countAndQuote(s.clashing, "file")+" whose name another node had used")
	}
	if len(s.unreadable) > 0 {
		gaps = append(gaps, countAndQuote(s.unreadable, "unreadable file"))
	}

	if len(gaps) == 0 {
		return ""
	}
	return "the output lacks " + strings.Join(gaps, ", and ")
}

func countAndQuote(names []string, noun string) string {
	return fmt.Sprintf("%s (such as %s)", plural.Count(len(names), noun), quote(slices.Min(names)))
}

func quote(name string) string { return fmt.Sprintf("%q", clip.Text(name, maxQuotedName)) }
