package workdir

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

func isTarball(name string) bool {
	return strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
}

// packTarball makes a zip file of it, since only newer versions of Ray can unpack a tarball.
func packTarball(name string) (Package, error) {
	source, err := os.Open(name)
	if err != nil {
		return Package{}, err
	}
	defer source.Close()
	unzipped, err := gzip.NewReader(source)
	if err != nil {
		return Package{}, fmt.Errorf("%s is not a gzip file: make it with tar -czf", name)
	}

	packed, err := rezip(tar.NewReader(unzipped))
	if errors.Is(err, errTooLarge) {
		return Package{}, fmt.Errorf("%s %w", name, errTooLarge)
	}
	if err != nil {
		return Package{}, fmt.Errorf("%s: %w", name, err)
	}
	return packed, nil
}

func rezip(tarball *tar.Reader) (Package, error) {
	var out boundedBuffer
	archive := zip.NewWriter(&out)
	files := 0
	for {
		header, err := tarball.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Package{}, fmt.Errorf("it is damaged, or is not a tar file: %w", err)
		}
		if err := copyEntry(archive, header, tarball); err != nil {
			return Package{}, err
		}
		if header.Typeflag == tar.TypeReg {
			files++
		}
	}

	if err := archive.Close(); err != nil {
		return Package{}, err
	}
	data := out.data.Bytes()
	return Package{Name: nameOf(data), Data: data, Files: files}, nil
}

func copyEntry(archive *zip.Writer, header *tar.Header, contents io.Reader) error {
	name := path.Clean(header.Name)
	// `git archive` starts with a global header, and `tar -czf FILE .` with the directory itself.
	if header.Typeflag == tar.TypeXGlobalHeader || name == "." {
		return nil
	}
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q lies outside the archive's directory: make the archive with relative paths", header.Name)
	}
	if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir {
		return fmt.Errorf("%q is a link or a special file: unpack the archive, and name the directory", header.Name)
	}

	entry, err := createEntry(archive, name, header.FileInfo())
	if err != nil {
		return err
	}
	_, err = io.Copy(entry, contents)
	return err
}
