package plugin

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// unpacker writes what comes from a pod below one directory. No name, and no link, can lead it outside.
type unpacker struct {
	*app
	root *os.Root
	// written has the names of the files so far. An entry that repeats one is left out.
	written map[string]bool
	bytes   int64
}

func (a *app) unpackerFor(dir string) (*unpacker, error) {
	root, err := openDirectory(dir)
	if err != nil {
		return nil, err
	}
	return &unpacker{app: a, root: root, written: map[string]bool{}}, nil
}

// openDirectory makes the directory if it does not exist.
func openDirectory(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

func (u *unpacker) close() { _ = u.root.Close() }

func (u *unpacker) unpackTar(entries *tar.Reader) error {
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := u.addTarEntry(header, entries); err != nil {
			return err
		}
	}
}

func (u *unpacker) addTarEntry(header *tar.Header, contents io.Reader) error {
	name := path.Clean(header.Name)
	switch header.Typeflag {
	case tar.TypeDir:
		return u.root.MkdirAll(name, 0o755)
	case tar.TypeReg:
		return u.addFile(name, header.FileInfo(), contents)
	case tar.TypeSymlink:
		return u.addLink(name, header.Linkname)
	}
	u.say("Warning: %q is left out, because it is not a file, a directory or a link", name)
	return nil
}

func (u *unpacker) unpackZip(files []*zip.File) error {
	for _, file := range files {
		if err := u.addZipEntry(file); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipEntry(file *zip.File) error {
	if dir, isDir := strings.CutSuffix(file.Name, "/"); isDir {
		return u.root.MkdirAll(dir, 0o755)
	}
	contents, err := file.Open()
	if err != nil {
		return err
	}
	defer contents.Close()
	return u.addFile(file.Name, file.FileInfo(), contents)
}

func (u *unpacker) addFile(name string, info fs.FileInfo, contents io.Reader) error {
	if u.written[name] {
		u.say("Warning: a second file named %q is left out", name)
		return nil
	}
	u.written[name] = true
	u.bytes += info.Size()
	return saveWhole(u.root, name, info.Mode(), contents)
}

// addLink makes only a link that leads downwards. Any other could lead the user's next tool out of the directory.
func (u *unpacker) addLink(name, target string) error {
	climbs := slices.Contains(strings.Split(filepath.ToSlash(target), "/"), "..")
	if climbs || !filepath.IsLocal(target) {
		u.say("Warning: the link %q is left out, because %q may be outside the copy", name, target)
		return nil
	}
	return replace(u.root, name, func(partial string) error { return u.root.Symlink(target, partial) })
}

// saveWhole writes a file, which its owner may read and write whatever the mode.
func saveWhole(root *os.Root, name string, mode fs.FileMode, contents io.Reader) error {
	return replace(root, name, func(partial string) error {
		file, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm()|0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, contents)
		return errors.Join(err, file.Close())
	})
}

// replace has an entry made under another name first, so that a broken download leaves what was there.
func replace(root *os.Root, name string, create func(partial string) error) error {
	dir := filepath.Dir(name)
	if err := root.MkdirAll(dir, 0o755); err != nil {
		return err
	}

	partial := filepath.Join(dir, ".partial-"+randomSuffix())
	err := create(partial)
	if err == nil {
		err = root.Rename(partial, name)
	}
	if err != nil {
		_ = root.Remove(partial)
	}
	return err
}
