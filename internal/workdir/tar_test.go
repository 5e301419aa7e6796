package workdir

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// writeTarball gives each regular file its own name as its contents.
func writeTarball(t *testing.T, headers ...tar.Header) string {
	var data bytes.Buffer
	zipper := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipper)
	for _, header := range headers {
		text := ""
		if header.Typeflag == tar.TypeReg {
			text = header.Name
			header.Size = int64(len(text))
		}
		require.NoError(t, archive.WriteHeader(&header))
		_, err := archive.Write([]byte(text))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipper.Close())

	path := filepath.Join(t.TempDir(), "code.tar.gz")
	require.NoError(t, os.WriteFile(path, data.Bytes(), 0o600))
	return path
}

func TestTarballBecomesAZipFile(t *testing.T) {
	path := writeTarball(t,
		tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "a commit"}},
		tar.Header{Typeflag: tar.TypeDir, Name: "./"},
		tar.Header{Typeflag: tar.TypeDir, Name: "./lib/"},
		tar.Header{Typeflag: tar.TypeReg, Name: "./lib/a.py", Mode: 0o644},
	)
	for _, role := range []bool{AsWorkingDir, AsModule} {
		packed, err := Pack(path, nil, role)
		require.NoError(t, err)
		assert.Equal(t, []string{"lib/", "lib/a.py"}, contents(t, packed))
		assert.Equal(t, 1, packed.Files)
		assert.Regexp(t, `\.zip$`, packed.URI())

		archive, err := zip.NewReader(bytes.NewReader(packed.Data), int64(len(packed.Data)))
		require.NoError(t, err)
		text, err := fs.ReadFile(archive, "lib/a.py")
		require.NoError(t, err)
		assert.Equal(t, "./lib/a.py", string(text))
	}
}

func TestBadTarballNamesTheCure(t *testing.T) {
	for want, header := range map[string]tar.Header{
		`"../a" lies outside`: {Typeflag: tar.TypeReg, Name: "../a"},
		`"/a" lies outside`:   {Typeflag: tar.TypeReg, Name: "/a"},
		`"a" is a link`:       {Typeflag: tar.TypeSymlink, Name: "a", Linkname: "b"},
	} {
		_, err := Pack(writeTarball(t, header), nil, AsWorkingDir)
		assert.ErrorContains(t, err, want)
	}

	path := filepath.Join(t.TempDir(), "code.tgz")
	require.NoError(t, os.WriteFile(path, []byte("plain text"), 0o600))
	_, err := Pack(path, nil, AsWorkingDir)
	assert.ErrorContains(t, err, "is not a gzip file")
}
