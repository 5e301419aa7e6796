package plugin

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
)

// These scripts run in a pod. Their first arguments are the destination, its parent, and the name of the source.
const (
	findDestination = `to=$1; mkdir -p "$2" || exit; [ -d "$to" ] && to=$to/$3
`
	receiveDirectory = findDestination + `mkdir -p "$to" && cd "$to" && tar -xf - --no-same-owner --no-overwrite-dir`
	// receiveFile also takes the size and the mode. It replaces a file only with a whole one.
	receiveFile = findDestination + `[ ! -e "$to" ] || [ -f "$to" ] || { echo "$to is not a regular file" >&2; exit 1; }
part=${to%/*}/.partial-$$
cat >"$part" && [ "$(wc -c <"$part")" -eq "$4" ] && chmod "$5" "$part" && mv -f "$part" "$to" || { rm -f "$part"; exit 1; }`
)

func (a *app) copyToPod(ctx context.Context, in podContainer, source, destination string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}

	parent, _ := path.Split(destination)
	arguments := []string{destination, parent, nameOfCopy(filepath.ToSlash(source))}
	switch {
	case info.IsDir():
		script := podScript{text: receiveDirectory, arguments: arguments}
		err = a.feedScript(ctx, in, script, func(to io.Writer) error { return writeTar(to, source) })
	case info.Mode().IsRegular():
		arguments = append(arguments, strconv.FormatInt(info.Size(), 10), fmt.Sprintf("%o", modeOfCopy(info)))
		script := podScript{text: receiveFile, arguments: arguments}
		err = a.feedScript(ctx, in, script, func(to io.Writer) error { return writeFile(to, source, info.Size()) })
	default:
		err = errors.New("it is neither a file nor a directory")
	}
	if err != nil {
		return fmt.Errorf("copying %s to pod %s: %w", source, in.pod.Name, err)
	}
	return nil
}

// modeOfCopy takes back the right of all to write, which Windows reports of every file.
func modeOfCopy(info fs.FileInfo) fs.FileMode { return info.Mode().Perm() &^ 0o022 }

// feedScript has a function write a script's standard input. To the script, that function's failure is a mere end.
func (a *app) feedScript(ctx context.Context, in podContainer, script podScript, write func(io.Writer) error) error {
	input, writer := io.Pipe()
	script.stdin = input
	written := make(chan error, 1)
	go func() {
		written <- write(writer)
		_ = writer.Close()
	}()

	scriptErr := a.runScript(ctx, in, script)
	_ = input.Close()
	if err := <-written; err != nil && !errors.Is(err, io.ErrClosedPipe) {
		return err
	}
	return scriptErr
}

func writeTar(to io.Writer, dir string) error {
	archive := tar.NewWriter(to)
	if err := archive.AddFS(os.DirFS(dir)); err != nil {
		return err
	}
	return archive.Close()
}

func writeFile(to io.Writer, name string, size int64) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(to, file, size)
	return err
}
