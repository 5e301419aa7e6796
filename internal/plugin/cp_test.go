package plugin

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCopyTakesADirectoryThereAndBack(t *testing.T) {
	pods := newLocalPods(t)
	files := map[string]string{"a": "\x00\xff\r\n", "empty": "", "sub/$(touch x) 'b'\n": "b", "latest": "->sub"}
	plantFiles(t, "src", files)

	require.NoError(t, pods.run("", "cp", "src", "c:-new dir/named").err)
	require.NoError(t, pods.run("", "cp", "src/", "c:-new dir").err)
	require.NoError(t, pods.run("", "cp", "src/.", "c:merged/").err)
	for _, copied := range []string{"-new dir/named", "-new dir/src", "merged"} {
		assert.Equal(t, files, filesBelow(t, filepath.Join(pods.dir, "head", copied)), copied)
	}

	require.NoError(t, pods.run("", "cp", "c:-new dir/named", "back").err)
	require.NoError(t, pods.run("", "cp", "c:merged", ".").err)
	assert.Equal(t, files, filesBelow(t, "back"))
	assert.Equal(t, files, filesBelow(t, "merged"))
}

func TestCopyKeepsAFilesNameAsText(t *testing.T) {
	pods := newLocalPods(t)
	for _, name := range []string{"-rf", `back\tslash`, "*", "$(touch x); `y`", "a:b"} {
		plantFiles(t, ".", map[string]string{name: name})
		require.NoError(t, pods.run("", "cp", "-w", "gpu", "./"+name, "cluster/c:").err, name)
		require.NoError(t, pods.run("", "cp", "-w", "gpu", "c:"+name, "back/").err, name)

		info, err := os.Stat("back/" + name)
		require.NoError(t, err)
		assert.NotZero(t, info.Mode()&0o100, "%s is still executable", name)
	}

	there := filesBelow(t, filepath.Join(pods.dir, "worker"))
	assert.Len(t, there, 5)
	assert.Equal(t, there, filesBelow(t, "back"))
}

func TestCopyLeavesOutLinksThatLeadOutside(t *testing.T) {
	pods := newLocalPods(t)
	plantFiles(t, filepath.Join(pods.dir, "head"), map[string]string{"d/a": "a", "d/root": "->/", "d/up": "->x/../.."})

	result := pods.run("", "cp", "c:d", "copy")
	require.NoError(t, result.err)
	assert.Equal(t, map[string]string{"a": "a"}, filesBelow(t, "copy"))
	assert.Equal(t, 2, strings.Count(result.said, "is left out"))
}

func TestUnpackerStaysInsideAndKeepsAFileThatItCannotReplaceWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	before := map[string]string{"into/out": "->..", "into/kept": "old"}
	plantFiles(t, ".", before)

	const oneBlock = 512
	for name, length := range map[string]int{"../x": 2 * oneBlock, "out/x": 2 * oneBlock, "kept": oneBlock + 1} {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: name, Size: 3}))
		_, _ = writer.Write([]byte("new"))
		require.NoError(t, writer.Close())
		archive.Truncate(length)

		into, err := (&app{}).unpackerFor("into")
		require.NoError(t, err)
		assert.Error(t, into.unpackTar(tar.NewReader(&archive)), name)
		into.close()
	}
	assert.Equal(t, before, filesBelow(t, "."))
}
