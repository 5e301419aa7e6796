package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// documentsIn gives the YAML documents of the files that match a pattern.
func documentsIn(t *testing.T, pattern string) []string {
	paths, _ := filepath.Glob(pattern)
	require.NotEmpty(t, paths)

	var documents []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		documents = append(documents, strings.Split(string(text), "\n---\n")...)
	}
	return documents
}

func TestNoGitOpsToolDeletesACRD(t *testing.T) {
	t.Parallel()
	chart, err := helmTemplate(t, "heliostat-operator", "{}")
	require.NoError(t, err, chart)

	for source, documents := range map[string][]string{
		"the chart":           strings.Split(chart, "\n---\n"),
		"config/crd":          documentsIn(t, "../../config/crd/*"),
		"config/install.yaml": documentsIn(t, "../../config/install.yaml"),
	} {
		crds := slices.DeleteFunc(documents, func(document string) bool {
			return !strings.Contains(document, "\nkind: CustomResourceDefinition\n")
		})
		assert.Len(t, crds, 5, source)
		for _, crd := range crds {
			assert.Subset(t, parse(t, crd).GetAnnotations(), map[string]string{
				"argocd.argoproj.io/sync-options":   "Prune=false,Delete=false",
				"kustomize.toolkit.fluxcd.io/prune": "disabled",
				"helm.sh/resource-policy":           "keep",
			}, source)
		}
	}
}
