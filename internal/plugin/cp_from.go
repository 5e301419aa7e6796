package plugin

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/client-go/util/exec"
)

// archivePath runs in a pod. The first entry of its archive is the file, or the directory itself. It accepts tar's
// exit code 1, which means that a file changed while it was read.
const archivePath = `[ -e "$1" ] || exit 44
if [ -d "$1" ]; then cd "$1" || exit 2; tar -cf - --hard-dereference .; else tar -chPf - --no-unquote "$1"; fi || [ $? = 1 ]`

// exitPathMissing is the exit code of archivePath for a path that does not exist.
const exitPathMissing = 44

func (a *app) copyFromPod(ctx context.Context, in podContainer, source, destination string) error {
	if endsWithSeparator(destination) || isDirectory(destination) {
		destination = filepath.Join(destination, nameOfCopy(source))
	}

	script := podScript{text: archivePath, arguments: []string{source}}
	err := a.readScript(ctx, in, script, func(archive io.Reader) error { return a.unpackCopy(archive, destination) })
	if exit, ok := errors.AsType[exec.CodeExitError](err); ok && exit.Code == exitPathMissing {
		return fmt.Errorf("%s does not exist in pod %s, or its user may not see it", source, in.pod.Name)
	}
	if err != nil {
		return fmt.Errorf("copying %s from pod %s: %w", source, in.pod.Name, err)
	}
	return nil
}

func (a *app) unpackCopy(archive io.Reader, destination string) error {
	entries := tar.NewReader(archive)
	first, err := entries.Next()
	if err != nil {
		return err
	}

	switch first.Typeflag {
	case tar.TypeReg:
		return saveAs(destination, first.FileInfo().Mode(), entries)
	case tar.TypeDir:
		into, err := a.unpackerFor(destination)
		if err != nil {
			return err
		}
		defer into.close()
		return into.unpackTar(entries)
	}
	return errors.New("it is neither a file nor a directory")
}

// saveAs takes nothing of the name that the pod has given a single file.
func saveAs(destination string, mode fs.FileMode, contents io.Reader) error {
	if linked, err := filepath.EvalSymlinks(destination); err == nil {
		destination = linked
	}
	if info, err := os.Stat(destination); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file: name one, or use `kubectl ray exec` with cat", destination)
	}

	root, err := openDirectory(filepath.Dir(destination))
	if err != nil {
		return err
	}
	defer root.Close()
	return saveWhole(root, filepath.Base(destination), mode, contents)
}

func endsWithSeparator(path string) bool { return path != "" && os.IsPathSeparator(path[len(path)-1]) }

func isDirectory(path string) bool {
	info, err := os.Stat(filepath.Clean(path))
	return err == nil && info.IsDir()
}
