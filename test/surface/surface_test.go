// Package surface checks that no released name has gone. See README.md.
package surface

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
)

var add = flag.Bool("add", false, "Add today's names to the lists. None is ever removed.")

// root is the top of the repository.
const root = "../.."

// names holds one line of a list for each name.
type names = sets.Set[string]

// finders gives today's names for each list in testdata.
var finders = map[string]func(*testing.T) names{
	"apiserver-flags":   apiServerFlags,
	"chart-operator":    chartValues("heliostat-operator"),
	"chart-ray-cluster": chartValues("ray-cluster"),
	"chart-ray-team":    chartValues("ray-team"),
	"crd-fields":        crdFields,
	"go":                goNames("api/v1"),
	"go-client":         goClientNames,
	"go-v1alpha1":       goNames("api/v1alpha1"),
	"grpc":              wireFormat,
	"metrics":           metricNames,
	"operator":          operatorSettings,
	"plugin":            pluginCommands,
	"python":            pythonNames,
	"recorder-flags":    recorderFlags,
	"routes":            routes,
}

func TestReleasedNamesRemain(t *testing.T) {
	for list, find := range finders {
		t.Run(list, func(t *testing.T) {
			t.Parallel()
			released := readList(t, list)
			today := find(t)
			require.NotEmpty(t, today)

			if *add {
				text := strings.Join(sets.List(released.Union(today)), "\n") + "\n"
				require.NoError(t, os.WriteFile(pathOfList(list), []byte(text), 0o644))
			}
			if gone := released.Difference(today); gone.Len() > 0 {
				t.Errorf("These released names are gone, and users may rely on them. Put them back:\n%s",
					strings.Join(sets.List(gone), "\n"))
			}
		})
	}
}

func pathOfList(list string) string { return filepath.Join("testdata", list+".txt") }

func readList(t *testing.T, list string) names {
	text, err := os.ReadFile(pathOfList(list))
	if *add && errors.Is(err, fs.ErrNotExist) {
		return names{}
	}
	require.NoError(t, err)
	return sets.New(strings.Split(strings.TrimSpace(string(text)), "\n")...)
}

// readTree gives the content, by path, of each file under a directory whose name has the suffix. Go tests are left out.
// A finder that runs another program calls it on that program's input, so that `go test`
// sees an edit and uses no cached result.
func readTree(t *testing.T, directory, suffix string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(filepath.Join(root, directory), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() || !strings.HasSuffix(path, suffix) || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		text, err := os.ReadFile(path)
		files[path] = string(text)
		return err
	})
	require.NoError(t, err)
	require.NotEmpty(t, files, "%s has no %s file", directory, suffix)
	return files
}
