package plugin

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/heliostat/heliostat/internal/manifest"
)

// open reads a file, or with "-" standard input.
func (a *app) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(a.In), nil
	}
	return os.Open(path)
}

func (a *app) readText(path string) ([]byte, error) {
	file, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(manifest.Text(file))
}

func (a *app) readManifests(path string) ([]manifest.Document, error) {
	file, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	documents, err := manifest.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return documents, nil
}

// firstGiven names the first of a set's flags that is on the command line, or is empty.
func firstGiven(flags *pflag.FlagSet) string {
	var name string
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && name == "" {
			name = "--" + flag.Name
		}
	})
	return name
}

// optionalArg is the one argument of a command that takes at most one, or is empty.
func optionalArg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
