// Package joboutput makes a zip file of what a job wrote to its output directory, and unpacks one.
package joboutput

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/heliostat/heliostat/internal/codestore"
)

// A saved output keeps to these limits, and to codestore.MaxSize when zipped.
const (
	// MaxEntries counts files and directories.
	MaxEntries = 1000
	MaxBytes   = 128 << 20
)

// ErrTooLarge stands for each of the limits.
var ErrTooLarge = errors.New("the output is too large to save")

var (
	errTooManyEntries = fmt.Errorf("%w: it has more than %d files and directories", ErrTooLarge, MaxEntries)
	errTooManyBytes   = fmt.Errorf("%w: it has more than %d MiB", ErrTooLarge, MaxBytes>>20)
	errZipTooLarge    = fmt.Errorf("%w: it has more than %d MiB when zipped", ErrTooLarge, codestore.MaxSize>>20)
)

// Archive is a job's output as a zip file. The same files always make the same bytes.
type Archive struct {
	Data  []byte
	Files int
	// Bytes is the files' size together, unzipped.
	Bytes int64
	// Gaps says what had to be left out, if anything.
	Gaps string
}

// archiver fails with ErrTooLarge as soon as its archive passes a limit.
type archiver struct {
	Archive
	zip *zip.Writer
}

type writerFunc func([]byte) (int, error)

func (write writerFunc) Write(more []byte) (int, error) { return write(more) }

func newArchiver() *archiver {
	a := &archiver{}
	a.zip = zip.NewWriter(writerFunc(a.appendZipped))
	return a
}

func (a *archiver) appendZipped(more []byte) (int, error) {
	if len(a.Data)+len(more) > codestore.MaxSize {
		return 0, errZipTooLarge
	}
	a.Data = append(a.Data, more...)
	return len(more), nil
}

// addDirectory takes a name that ends with a slash.
func (a *archiver) addDirectory(name string) error {
	_, err := a.zip.Create(name)
	return err
}

// addFile adds no entry if copyTo fails before it has written anything.
func (a *archiver) addFile(name string, copyTo func(io.Writer) error) error {
	createEntry := sync.OnceValues(func() (io.Writer, error) { return a.zip.Create(name) })
	write := func(more []byte) (int, error) {
		a.Bytes += int64(len(more))
		if a.Bytes > MaxBytes {
			return 0, errTooManyBytes
		}
		entry, err := createEntry()
		if err != nil {
			return 0, err
		}
		return entry.Write(more)
	}
	if err := copyTo(writerFunc(write)); err != nil {
		return err
	}

	a.Files++
	_, err := createEntry() // an empty file has had no write
	return err
}

func (a *archiver) finish() (Archive, error) {
	if err := a.zip.Close(); err != nil {
		return Archive{}, err
	}
	return a.Archive, nil
}
