package historyserver

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/internal/historystore"
)

// tailBlock is how much of a file is read at a time, from its end, to find where its last lines start.
const tailBlock = 256 << 10

var logRoles = []history.FileRole{history.DriverLog, history.WorkerLog, history.SystemLog}

// storedFile is a file that the caller may read.
type storedFile struct {
	history.File
	store *historystore.Store
	at    historystore.Attempt
}

func (f storedFile) copy(ctx context.Context, to io.Writer, offset, length int64) error {
	return f.store.CopyFile(ctx, to, f.at, f.File, offset, length)
}

func (s *server) findFile(ctx context.Context, c call) (storedFile, error) {
	at, err := c.attempt()
	if err != nil {
		return storedFile{}, err
	}
	number, err := strconv.Atoi(c.PathValue("file"))
	if err != nil {
		return storedFile{}, badRequest("a file goes by its number, which the list of files gives")
	}

	leave, err := s.loads.enter(ctx, c.key.Namespace)
	if err != nil {
		return storedFile{}, err
	}
	defer leave()
	files, err := historystore.GetList[history.File](ctx, s.store, at, history.Files)
	if err != nil {
		return storedFile{}, err
	}

	i := slices.IndexFunc(files.Items, func(file history.File) bool { return file.Number == number })
	if i < 0 {
		return storedFile{}, notFound("attempt %d of %s has no file %d", at.Number, at.ID, number)
	}
	if !c.opensOutput && !slices.Contains(logRoles, files.Items[i].Role) {
		return storedFile{}, historyapi.Failure(http.StatusForbidden, historyapi.NeedsOutputTicket,
			"an output file takes the ticket of the Secret %s", historyapi.OutputSecret)
	}
	return storedFile{File: files.Items[i], store: s.store, at: at}, nil
}

func (s *server) download(ctx context.Context, w http.ResponseWriter, c call) error {
	p := parameters{Values: c.query}
	offset := p.count("offset", 0)
	length := p.count("length", math.MaxInt64)
	lines := p.count("tail", 0)
	isTail := p.Get("tail") != ""
	if isTail && offset > 0 {
		p.refuse("give offset or tail, and not both")
	}
	if p.err != nil {
		return p.err
	}

	leave, err := s.downloads.enter(ctx, c.key.Namespace)
	if err != nil {
		return err
	}
	defer leave()
	file, err := s.findFile(ctx, c)
	if err != nil {
		return err
	}

	if isTail {
		offset, err = file.startOfTail(ctx, lines, max(file.Size-length, 0))
		if err != nil {
			return err
		}
	}
	offset = min(offset, file.Size)
	return file.send(ctx, w, offset, min(length, file.Size-offset))
}

// startOfTail finds where the last lines start, and looks no further back than earliest.
func (f storedFile) startOfTail(ctx context.Context, lines, earliest int64) (int64, error) {
	if lines == 0 {
		return f.Size, nil
	}

	var block bytes.Buffer
	// The last byte belongs to the last line, even if it is a line break.
	for end := f.Size - 1; end > earliest; end -= tailBlock {
		start := max(end-tailBlock, earliest)
		block.Reset()
		if err := f.copy(ctx, &block, start, end-start); err != nil {
			return 0, err
		}

		data := block.Bytes()
		for i := bytes.LastIndexByte(data, '\n'); i >= 0; i = bytes.LastIndexByte(data[:i], '\n') {
			lines--
			if lines == 0 {
				return start + int64(i) + 1, nil
			}
		}
	}
	return earliest, nil
}

// send streams a part of the file. If storage fails midway, the answer falls short of its length, which clients notice.
func (f storedFile) send(ctx context.Context, w http.ResponseWriter, offset, length int64) error {
	body := &fileBody{w: impatientWriter{w}, size: f.Size, offset: offset, length: length}
	err := f.copy(ctx, body, offset, length)
	if err != nil && !body.hasBegun {
		return err
	}

	body.begin()
	if err != nil && ctx.Err() == nil {
		slog.Warn("A file was not sent to its end", "namespace", f.at.Namespace, "record", f.at.ID, "file", f.Number, "error", err)
	}
	return nil
}

// fileBody holds back the headers until the first bytes have been read, so that an early failure can still be a Status.
type fileBody struct {
	w                    http.ResponseWriter
	size, offset, length int64
	hasBegun             bool
}

func (b *fileBody) Write(data []byte) (int, error) {
	b.begin()
	return b.w.Write(data)
}

func (b *fileBody) begin() {
	if b.hasBegun {
		return
	}
	b.hasBegun = true

	headers := b.w.Header()
	headers.Set("Content-Type", "application/octet-stream")
	headers.Set("Content-Disposition", "attachment")
	headers.Set("Content-Length", strconv.FormatInt(b.length, 10))
	headers.Set(historyapi.SizeHeader, strconv.FormatInt(b.size, 10))
	headers.Set(historyapi.OffsetHeader, strconv.FormatInt(b.offset, 10))
}
