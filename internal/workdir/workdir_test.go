package workdir

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func contents(t *testing.T, packed Package) []string {
	archive, err := zip.NewReader(bytes.NewReader(packed.Data), int64(len(packed.Data)))
	require.NoError(t, err)

	var names []string
	for _, file := range archive.File {
		names = append(names, file.Name)
	}
	return names
}

func TestPack(t *testing.T) {
	root := filepath.Join(t.TempDir(), "project")
	files := fstest.MapFS{
		".gitignore":     {Data: []byte("*.log\r\n!keep.log\r\n/build/\r\n")},
		"sub/.rayignore": {Data: []byte("secret\n")},
	}
	for _, name := range []string{
		"a.py", "a.log", "keep.log", "build/x", "sub/build/x", "sub/secret", "secret", "data/big", ".git/HEAD",
	} {
		files[name] = &fstest.MapFile{}
	}
	require.NoError(t, os.CopyFS(root, files))
	require.NoError(t, os.Mkdir(filepath.Join(root, "empty"), 0o755))
	for link, target := range map[string]string{"link.py": "a.py", "sub/loop": "..", "broken": "nowhere"} {
		require.NoError(t, os.Symlink(target, filepath.Join(root, link)))
	}

	packed, err := Pack(root, []string{"data/"}, AsWorkingDir)
	require.NoError(t, err)
	want := []string{".gitignore", "a.py", "empty/", "keep.log", "link.py", "secret", "sub/.rayignore", "sub/build/x"}
	assert.Equal(t, want, contents(t, packed))

	require.NoError(t, os.WriteFile(filepath.Join(root, "a.py"), nil, 0o644))
	again, _ := Pack(root, []string{"data/"}, AsWorkingDir)
	assert.Equal(t, packed.Name, again.Name)

	module, _ := Pack(filepath.Join(root, "data"), nil, AsModule)
	assert.Equal(t, []string{"data/big"}, contents(t, module))

	script, err := Pack(filepath.Join(root, "a.py"), nil, AsModule)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.py"}, contents(t, script))
	_, err = Pack(filepath.Join(root, "a.py"), nil, AsWorkingDir)
	assert.ErrorContains(t, err, "cannot be a working directory")
}

func TestTooLargeNamesTheLimitAndTheLargestFile(t *testing.T) {
	root := t.TempDir()
	noise := make([]byte, MaxSize)
	_, _ = rand.Read(noise)
	require.NoError(t, os.WriteFile(filepath.Join(root, "weights"), noise, 0o644))

	_, err := Pack(root, nil, AsWorkingDir)
	assert.ErrorContains(t, err, "limit of 100 MiB when zipped. Its largest file is weights")
}
