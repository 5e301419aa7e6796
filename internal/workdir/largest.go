package workdir

import (
	"archive/zip"
	"bytes"
	"cmp"
	"slices"
)

// Entry is a file in a package.
type Entry struct {
	Name string
	// Size is what the file takes when it is zipped.
	Size int
}

// Largest lists up to count files, the largest first. It is empty if the package is not a zip file.
func (p Package) Largest(count int) []Entry {
	archive, err := zip.NewReader(bytes.NewReader(p.Data), int64(len(p.Data)))
	if err != nil {
		return nil
	}

	var entries []Entry
	for _, file := range archive.File {
		if !file.Mode().IsDir() {
			entries = append(entries, Entry{Name: file.Name, Size: int(file.CompressedSize64)})
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(b.Size, a.Size) })
	return entries[:min(count, len(entries))]
}
