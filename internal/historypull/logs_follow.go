package historypull

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"strconv"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/ray"
)

// maxBackups is how many rotated files Ray keeps by default.
const maxBackups = 5

// logCopy brings one log up to date, by one route.
type logCopy struct {
	*pull
	*log
	by route
	// isFinal tells that no later pull can be counted on, so that nothing is held back.
	isFinal bool
}

func backupName(path string, age int) string { return path + "." + strconv.Itoa(age) }

// checkOf has few bits, because the bytes may hold a secret value.
func checkOf(lastBytes []byte) uint32 {
	return crc32.ChecksumIEEE(lastBytes[max(len(lastBytes)-mask.Reach, 0):]) & 0xffff
}

// follow copies what a log has gained. If another file has taken its name, it goes on with that one.
func (c *logCopy) follow(ctx context.Context, path string) error {
	if !c.isOwn {
		if err := c.findOwner(ctx, path); err != nil || !c.isOwn {
			return err
		}
	}

	size, isSame, err := c.recognize(ctx, path)
	if err != nil {
		return err
	}
	if !isSame && size == 0 && !c.isFinal {
		return nil // the head can take a file that has just been moved for an empty one
	}
	if !isSame {
		if err := c.finishRotated(ctx, path); err != nil {
			return err
		}
		c.Bookmark = history.Bookmark{Base: c.end}
	}
	return c.copyUpTo(ctx, path, size)
}

// findOwner reads the line with which Ray marks a worker's log, when it gives the worker to a job.
func (c *logCopy) findOwner(ctx context.Context, path string) error {
	const mark = ":job_id:"
	start, err := c.by.peek(ctx, path, 0, pieceSize/64)
	_, rest, isMarked := bytes.Cut(start.data, []byte(mark))
	if job, _, isWhole := bytes.Cut(rest, []byte("\n")); isMarked && isWhole {
		c.isOwn = string(job) == c.own().id
		c.done = !c.isOwn
	}
	return err
}

// recognize measures a file, and reports whether it has the bytes that were read last, in the same place.
func (c *logCopy) recognize(ctx context.Context, path string) (size int64, isSame bool, err error) {
	offset := c.end - c.Base
	seen, err := c.by.peek(ctx, path, max(offset-mask.Reach, 0), offset)
	return seen.size, seen.size >= offset && checkOf(seen.data) == c.Check, err
}

// finishRotated looks for the file under the names that Ray rotates it to, and copies the rest of it and the newer ones.
func (c *logCopy) finishRotated(ctx context.Context, path string) error {
	oldest := 0
	for age := 1; age <= maxBackups; age++ {
		_, isSame, err := c.recognize(ctx, backupName(path, age))
		if errors.Is(err, ray.ErrUnreadable) {
			break
		}
		if err != nil {
			return err
		}
		if isSame {
			return c.copyBackups(ctx, path, age)
		}
		oldest = age
	}

	const why = "Between two pulls the file was truncated, replaced or rotated away, so some lines may be missing."
	c.cuts.setDetail("part of "+c.title(), why)
	if c.Base > 0 {
		return nil // the rotated files may be stored already
	}
	c.Bookmark = history.Bookmark{Base: c.end}
	return c.copyBackups(ctx, path, oldest)
}

func (c *logCopy) copyBackups(ctx context.Context, path string, oldest int) error {
	backup := &logCopy{pull: c.pull, log: c.log, by: c.by, isFinal: true}
	for age := oldest; age >= 1; age-- {
		if age < oldest {
			c.Bookmark = history.Bookmark{Base: c.end}
		}
		size, _, err := backup.recognize(ctx, backupName(path, age))
		if err != nil {
			return err
		}
		if err := backup.copyUpTo(ctx, backupName(path, age), size); err != nil {
			return err
		}
	}
	return nil
}

// copyUpTo reads the part of a file that its share of the budget has room for: all of it, or both its ends.
func (c *logCopy) copyUpTo(ctx context.Context, path string, fileSize int64) error {
	size := c.Base + fileSize
	if size <= c.end || !c.admit(c.log, size) {
		return nil
	}

	from := c.end
	if share := c.shareOf(c.file.Role); size > share {
		err := c.copyRange(ctx, stretch{name: path, from: c.end, to: share / 2}, size)
		if err != nil && !errors.Is(err, errHurry) {
			return err
		}
		from = max(c.end, size-share/2)
	}

	err := c.copyRange(ctx, stretch{name: path, from: from, to: size}, size)
	if errors.Is(err, errHurry) {
		return c.copyRange(ctx, stretch{name: path, from: max(c.end, size-pieceSize), to: size}, size)
	}
	return err
}
