package historystore

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/history"
)

// storedFile is one file in a store of its own.
type storedFile struct {
	history.File
	t         *testing.T
	store     *Store
	directory string
}

var firstAttempt = Attempt{Key: history.Key{Namespace: "team", ID: "run"}, Number: 1}

func newStoredFile(t *testing.T) *storedFile {
	directory := t.TempDir()
	return &storedFile{File: history.File{Number: 1}, t: t, store: openAt(t, directory), directory: directory}
}

func (f *storedFile) append(from int, text string) {
	piece := Piece{From: int64(from), To: int64(from + len(text)), Data: []byte(text)}
	require.NoError(f.t, f.store.Append(f.t.Context(), firstAttempt, &f.File, piece))
}

func (f *storedFile) read(file history.File, offset, length int64) string {
	var text strings.Builder
	require.NoError(f.t, f.store.CopyFile(f.t.Context(), &text, firstAttempt, file, offset, length))
	return text.String()
}

func (f *storedFile) text() string { return f.read(f.File, 0, math.MaxInt64) }

func (f *storedFile) bytesOnDisk() int64 {
	paths, err := filepath.Glob(filepath.Join(f.directory, "records/team/run/1/file-*"))
	require.NoError(f.t, err)
	var bytes int64
	for _, path := range paths {
		info, err := os.Stat(path)
		require.NoError(f.t, err)
		bytes += info.Size()
	}
	return bytes
}

func TestSmallPiecesShareAChunk(t *testing.T) {
	file := newStoredFile(t)
	file.append(0, "one\n")
	file.append(4, strings.Repeat("x", smallChunk))
	file.append(4+smallChunk, "three\n")

	assert.Len(t, file.Chunks, 2)
	assert.Equal(t, "one\n"+strings.Repeat("x", smallChunk)+"three\n", file.text())
}

func TestAPieceThatWasNotListedCanBeAppendedAgain(t *testing.T) {
	file := newStoredFile(t)
	file.append(0, "one\n")
	listed := file.File
	file.append(4, "two\n")
	assert.Equal(t, "one\n", file.read(listed, 0, 100))

	file.File = listed
	file.append(4, "two\nthree\n")
	assert.Equal(t, "one\ntwo\nthree\n", file.text())
}

func TestEveryRangeOfAFileWithGapsReads(t *testing.T) {
	file := newStoredFile(t)
	file.append(2, "start")
	file.append(107, "end")

	const want = "\n[2 bytes were not recorded]\nstart\n[100 bytes were not recorded]\nend"
	assert.EqualValues(t, len(want), file.Size)
	assert.EqualValues(t, 102, file.Omitted)
	for offset := range len(want) + 1 {
		for _, length := range []int{0, 1, 7, 1000} {
			assert.Equal(t, want[offset:min(offset+length, len(want))], file.read(file.File, int64(offset), int64(length)))
		}
	}
}

func TestShortenKeepsBothEndsAndFreesTheRest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	file := newStoredFile(t)
	var whole []byte
	for range 30 {
		piece := make([]byte, 1+random.IntN(2*smallChunk))
		for i := range piece {
			piece[i] = byte('a' + random.IntN(26))
		}
		file.append(len(whole), string(piece))
		whole = append(whole, piece...)

		each := int64(100 + random.IntN(3*smallChunk))
		before := file.File
		textBefore := file.text()
		require.NoError(t, file.store.Shorten(t.Context(), firstAttempt, &file.File, each))
		require.Equal(t, textBefore, file.read(before, 0, before.Size), "the old list reads until the new one is stored")
		require.NoError(t, file.store.Release(t.Context(), firstAttempt, before, file.Chunks))

		require.LessOrEqual(t, StoredBytes(file.File), 2*each)
		require.Equal(t, StoredBytes(file.File), file.bytesOnDisk())
		require.EqualValues(t, len(whole), StoredBytes(file.File)+file.Omitted)
		require.Equal(t, string(whole[:50]), file.read(file.File, 0, 50))
		require.Equal(t, string(whole[len(whole)-50:]), file.read(file.File, file.Size-50, 50))
	}
}
