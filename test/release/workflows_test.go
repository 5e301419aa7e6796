// Package release tests the scripts and the workflows that make a release.
package release

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

var (
	pinnedAction   = regexp.MustCompile(`^[\w.-]+/[\w./-]+@[0-9a-f]{40}$`)
	versionComment = regexp.MustCompile(`^# v\d+\.\d+\.\d+$`)
)

func readYAML(t *testing.T, path string, into any) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, into), path)
}

func filesMatching(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

// usesIn gives the value of each `uses` key, at any depth.
func usesIn(node *yaml.Node) []*yaml.Node {
	var found []*yaml.Node
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if isKey && child.Value == "uses" {
			found = append(found, node.Content[i+1])
		}
		found = append(found, usesIn(child)...)
	}
	return found
}

func TestEveryActionIsPinnedByCommit(t *testing.T) {
	paths := filesMatching(t, "../../.github/workflows/*")
	paths = append(paths, filesMatching(t, "../../.github/actions/*/action.y*ml")...)

	checked := 0
	for _, path := range paths {
		var document yaml.Node
		readYAML(t, path, &document)
		for _, uses := range usesIn(&document) {
			if strings.HasPrefix(uses.Value, "./") {
				continue
			}
			assert.Regexp(t, pinnedAction, uses.Value, "%s:%d: name the action's full commit", path, uses.Line)
			assert.Regexp(t, versionComment, uses.LineComment, "%s:%d: give the version in a comment", path, uses.Line)
			checked++
		}
	}
	assert.NotZero(t, checked)
}

func TestOnlyThePublishingJobMayWrite(t *testing.T) {
	writers := map[string]bool{}
	for _, path := range filesMatching(t, "../../.github/workflows/*") {
		var workflow struct {
			Permissions map[string]string
			Jobs        map[string]struct{ Permissions map[string]string }
		}
		readYAML(t, path, &workflow)
		assert.Equal(t, map[string]string{}, workflow.Permissions, "%s: write permissions: {} at the top", path)

		for name, job := range workflow.Jobs {
			for _, access := range job.Permissions {
				if access == "write" {
					writers[filepath.Base(path)+": "+name] = true
				}
			}
		}
	}
	assert.Equal(t, map[string]bool{"release.yaml: publish": true}, writers)
}
