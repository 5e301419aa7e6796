package joboutput

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"strings"
)

// Open reads the list of a saved output's files, and refuses one that the operator would not have made. No file gives
// more bytes than the list says.
func Open(data []byte) ([]*zip.File, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	if len(archive.File) > MaxEntries {
		return nil, fmt.Errorf("it has more than %d entries", MaxEntries)
	}

	room := uint64(MaxBytes)
	for _, file := range archive.File {
		if !isPlainName(file.Name) {
			return nil, fmt.Errorf("the name %s is not that of a file in the output directory", quote(file.Name))
		}
		if file.UncompressedSize64 > room {
			return nil, fmt.Errorf("it would unpack to more than %d MiB", MaxBytes>>20)
		}
		room -= file.UncompressedSize64
	}
	return archive.File, nil
}

// isPlainName reports whether a name leads only downwards. A directory's may end with a slash.
func isPlainName(name string) bool {
	name = strings.TrimSuffix(name, "/")
	return name != "." && fs.ValidPath(name)
}
