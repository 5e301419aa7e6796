// Package gitops judges Ray objects as Flux and Argo CD do, with the files in config/gitops. Only tests import it.
package gitops

import (
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"
)

// root is the repository, as seen from a package under test/.
const root = "../.."

// Verdicts is what each tool says of an object.
type Verdicts struct{ Kstatus, Flux, Argo string }

// Judge asks each tool.
func Judge(object *unstructured.Unstructured) (Verdicts, error) {
	plain, err := status.Compute(object)
	if err != nil {
		return Verdicts{}, err
	}
	flux, err := FluxStatus(object)
	if err != nil {
		return Verdicts{}, err
	}
	argo, _, err := ArgoHealth(object)
	return Verdicts{Kstatus: string(plain.Status), Flux: string(flux), Argo: argo}, err
}

// Documented gives the rows of a kind's table in docs/gitops.md, by state.
func Documented(kind string) (map[string]Verdicts, error) {
	page, err := os.ReadFile(filepath.Join(root, "docs/gitops.md"))
	if err != nil {
		return nil, err
	}
	_, rest, _ := strings.Cut(string(page), "\n| "+kind+" | kstatus |")
	_, rest, _ = strings.Cut(rest, "---|\n")
	table, _, _ := strings.Cut(rest, "\n\n")

	rows := map[string]Verdicts{}
	for line := range strings.Lines(table) {
		cells := strings.Split(strings.Trim(line, "| \n"), " | ")
		rows[cells[0]] = Verdicts{Kstatus: cells[1], Flux: cells[2], Argo: cells[3]}
	}
	return rows, nil
}

func readYAML(path string, into any) error {
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		return err
	}
	return yaml.Unmarshal(text, into)
}
