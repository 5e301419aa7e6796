package workdir

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// checkout writes one project as a machine with this umask would, in this order and at this time.
func checkout(t *testing.T, names []string, umask fs.FileMode, at time.Time) string {
	root := filepath.Join(t.TempDir(), "project")
	require.NoError(t, os.MkdirAll(filepath.Join(root, "empty"), 0o777))
	require.NoError(t, os.Chmod(filepath.Join(root, "empty"), 0o777&^umask))
	for _, name := range names {
		mode := fs.FileMode(0o666)
		if filepath.Ext(name) == ".sh" {
			mode = 0o777
		}
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(name), 0o600))
		require.NoError(t, os.Chmod(path, mode&^umask))
		require.NoError(t, os.Chtimes(path, at, at))
	}
	return root
}

func TestTheSameFilesMakeTheSamePackage(t *testing.T) {
	names := []string{"a.py", "lib/b.py", "run.sh"}
	first := checkout(t, names, 0o022, time.Now())
	slices.Reverse(names)
	second := checkout(t, append(names, "lib/__pycache__/b.pyc"), 0o077, time.Unix(1e9, 0))

	for _, role := range []bool{AsWorkingDir, AsModule} {
		one, err := Pack(first, nil, role)
		require.NoError(t, err)
		other, err := Pack(second, nil, role)
		require.NoError(t, err)
		assert.Equal(t, one.Name, other.Name)
	}

	packed, _ := Pack(second, nil, AsWorkingDir)
	archive, err := zip.NewReader(bytes.NewReader(packed.Data), int64(len(packed.Data)))
	require.NoError(t, err)
	modes := map[string]fs.FileMode{}
	for _, entry := range archive.File {
		modes[entry.Name] = entry.Mode().Perm()
	}
	assert.Equal(t, map[string]fs.FileMode{"a.py": 0o644, "empty/": 0o755, "lib/b.py": 0o644, "run.sh": 0o755}, modes)
}
