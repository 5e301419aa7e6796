package historystore

import (
	"context"
	"slices"

	"github.com/heliostat/heliostat/internal/history"
)

// Shorten leaves a file at most so many bytes of its start and of its end. As with Append, that counts once the caller
// has stored the list history.Files. Release then frees the rest.
func (s *Store) Shorten(ctx context.Context, at Attempt, file *history.File, each int64) error {
	if StoredBytes(*file) <= 2*each {
		return nil
	}
	end, err := s.keepEnd(ctx, at, *file, each)
	if err != nil {
		return err
	}
	SetChunks(file, append(startOf(file.Chunks, each, end[0].From), end...))
	return nil
}

// StoredBytes is the room that a file takes.
func StoredBytes(file history.File) int64 {
	var bytes int64
	for _, chunk := range file.Chunks {
		bytes += chunk.Size
	}
	return bytes
}

// startOf gives the chunks that hold a file's first bytes, up to any gap, and ends before an offset.
func startOf(chunks []history.Chunk, most, before int64) []history.Chunk {
	var start []history.Chunk
	room := most
	for i, chunk := range chunks {
		if room == 0 || chunk.From >= before || gapBefore(chunks, i) > 0 {
			break
		}
		if chunk.Size > room {
			// Masking moves bytes, so an offset within a chunk is an estimate. It only says how long the gap is.
			chunk.To = min(chunk.From+room, chunk.To, before)
			chunk.Size = room
		}
		start = append(start, chunk)
		room -= chunk.Size
	}
	return start
}

// keepEnd gives the chunks that hold a file's last bytes. It splits a chunk only if whole ones fill less than half of
// the room, so that a log which goes on growing is seldom rewritten.
func (s *Store) keepEnd(ctx context.Context, at Attempt, file history.File, most int64) ([]history.Chunk, error) {
	first := len(file.Chunks)
	room := most
	for file.Chunks[first-1].Size <= room {
		first--
		room -= file.Chunks[first].Size
	}
	end := slices.Clone(file.Chunks[first:])
	if len(end) > 0 && room <= most/2 {
		return end, nil
	}

	whole := file.Chunks[first-1]
	data, err := s.readChunk(ctx, at, file.Number, whole)
	if err != nil {
		return nil, err
	}
	part := whole
	part.From = max(whole.To-room, whole.From+1) // it must not take the place of a chunk that the stored list names
	part.Size = room
	err = s.writeBytes(ctx, at.chunkPath(file.Number, part), chunkType, data[whole.Size-room:])
	return slices.Insert(end, 0, part), err
}

// Release frees what a file had and no longer has. Store the list history.Files first.
func (s *Store) Release(ctx context.Context, at Attempt, had history.File, has []history.Chunk) error {
	sizes := map[int64]int64{}
	for _, chunk := range has {
		sizes[chunk.From] = chunk.Size
	}

	for _, chunk := range had.Chunks {
		size, isKept := sizes[chunk.From]
		var err error
		if !isKept {
			err = s.DeleteChunk(ctx, at, had.Number, chunk)
		} else if size < chunk.Size {
			chunk.Size = size
			err = s.truncateChunk(ctx, at, had.Number, chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) truncateChunk(ctx context.Context, at Attempt, file int, chunk history.Chunk) error {
	data, err := s.readChunk(ctx, at, file, chunk)
	if err != nil {
		return err
	}
	return s.writeBytes(ctx, at.chunkPath(file, chunk), chunkType, data)
}
