package workdir

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// zipFiles fails with errTooLarge as soon as the archive outgrows MaxSize.
func zipFiles(root, prefix string, files []file) ([]byte, error) {
	var out boundedBuffer
	archive := zip.NewWriter(&out)
	for _, f := range files {
		if err := addEntry(archive, path.Join(prefix, f.name), filepath.Join(root, f.name), f.info); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return out.data.Bytes(), nil
}

// createEntry leaves the time and the umask out, so that the same contents make the same package.
func createEntry(archive *zip.Writer, name string, info fs.FileInfo) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(portableMode(info))
	if info.IsDir() {
		header.Name += "/"
	}
	return archive.CreateHeader(header)
}

// portableMode keeps only whether a file is executable, as git does.
func portableMode(info fs.FileInfo) fs.FileMode {
	switch {
	case info.IsDir():
		return fs.ModeDir | 0o755
	case info.Mode()&0o100 != 0:
		return 0o755
	}
	return 0o644
}

func addEntry(archive *zip.Writer, name, source string, info fs.FileInfo) error {
	entry, err := createEntry(archive, name, info)
	if err != nil || info.IsDir() {
		return err
	}
	contents, err := os.Open(source)
	if err != nil {
		return err
	}
	defer contents.Close()
	_, err = io.Copy(entry, contents)
	return err
}

// boundedBuffer holds up to MaxSize bytes.
type boundedBuffer struct{ data bytes.Buffer }

func (b *boundedBuffer) Write(more []byte) (int, error) {
	if b.data.Len()+len(more) > MaxSize {
		return 0, errTooLarge
	}
	return b.data.Write(more)
}
