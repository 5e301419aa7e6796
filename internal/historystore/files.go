package historystore

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/heliostat/heliostat/internal/history"
)

// smallChunk is the size below which a file's last chunk is extended, so that a slow log does not become many objects.
const smallChunk = 128 << 10

const chunkType = "application/octet-stream"

// Piece is a part of a file, as it is to be stored.
type Piece struct {
	// From and To are its offsets in the original.
	From int64
	To   int64
	Data []byte
	history.Bookmark
}

// Append stores a piece, and enters it in the file. It counts once the caller has stored the list history.Files. If the
// recorder stops before that, the file reads as it did, and the piece may be appended again.
func (s *Store) Append(ctx context.Context, at Attempt, file *history.File, piece Piece) error {
	chunk := history.Chunk{From: piece.From, To: piece.To, Size: int64(len(piece.Data)), Bookmark: piece.Bookmark}
	data := piece.Data
	kept := slices.Clone(file.Chunks)

	if len(kept) > 0 && kept[len(kept)-1].To == piece.From && kept[len(kept)-1].Size < smallChunk {
		last := kept[len(kept)-1]
		before, err := s.readChunk(ctx, at, file.Number, last)
		if err != nil {
			return err
		}
		data = append(before, data...)
		chunk.From = last.From
		chunk.Size = int64(len(data))
		kept = kept[:len(kept)-1]
	}

	if err := s.writeBytes(ctx, at.chunkPath(file.Number, chunk), chunkType, data); err != nil {
		return err
	}
	SetChunks(file, append(kept, chunk))
	return nil
}

// SetChunks gives a file other chunks, and works out its Size and Omitted anew.
func SetChunks(file *history.File, chunks []history.Chunk) {
	file.Chunks = chunks
	file.Size = 0
	file.Omitted = 0
	for i, chunk := range chunks {
		gap := gapBefore(chunks, i)
		file.Size += int64(len(gapNote(gap))) + chunk.Size
		file.Omitted += gap
	}
}

// DeleteChunk frees a chunk. Store the list history.Files without it first.
func (s *Store) DeleteChunk(ctx context.Context, at Attempt, file int, chunk history.Chunk) error {
	return s.remove(ctx, at.chunkPath(file, chunk))
}

// CopyFile writes a file's bytes from an offset, with a line in place of each gap. It writes at most length of them.
func (s *Store) CopyFile(ctx context.Context, to io.Writer, at Attempt, file history.File, offset, length int64) error {
	wanted := span{from: offset, to: offset + min(length, file.Size)}
	var position int64
	for i, chunk := range file.Chunks {
		note := gapNote(gapBefore(file.Chunks, i))
		if part := wanted.within(position, int64(len(note))); part.to > part.from {
			if _, err := io.WriteString(to, note[part.from:part.to]); err != nil {
				return err
			}
		}
		position += int64(len(note))

		if part := wanted.within(position, chunk.Size); part.to > part.from {
			if err := s.copyRange(ctx, to, at.chunkPath(file.Number, chunk), part); err != nil {
				return err
			}
		}
		position += chunk.Size
	}
	return nil
}

type span struct{ from, to int64 }

// within gives the part of a span that falls in a stretch, counted from that stretch's start.
func (s span) within(start, size int64) span {
	return span{from: max(s.from-start, 0), to: min(s.to-start, size)}
}

func (s *Store) copyRange(ctx context.Context, to io.Writer, path string, part span) error {
	reader, err := s.bucket.NewRangeReader(ctx, path, part.from, part.to-part.from, nil)
	if err != nil {
		return translated(err)
	}
	defer reader.Close()

	_, err = io.CopyN(to, reader, part.to-part.from)
	return err
}

func (s *Store) readChunk(ctx context.Context, at Attempt, file int, chunk history.Chunk) ([]byte, error) {
	path := at.chunkPath(file, chunk)
	data, err := s.bucket.ReadAll(ctx, path)
	if err != nil {
		return nil, translated(err)
	}
	if int64(len(data)) < chunk.Size {
		return nil, fmt.Errorf("%s %w: it is too short", path, errDamaged)
	}
	return data[:chunk.Size], nil
}

func gapBefore(chunks []history.Chunk, i int) int64 {
	if i == 0 {
		return chunks[0].From
	}
	return chunks[i].From - chunks[i-1].To
}

func gapNote(gap int64) string {
	if gap <= 0 {
		return ""
	}
	return fmt.Sprintf("\n[%d bytes were not recorded]\n", gap)
}
