// Package boundedyaml converts a user's YAML to JSON in bounded memory. A few lines of aliases can stand for
// gigabytes, and the parser takes hundreds of bytes for each value.
package boundedyaml

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	yamlnodes "go.yaml.in/yaml/v3"
	"k8s.io/utils/lru"
	"sigs.k8s.io/yaml"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/jsonstream"
)

// The limits on the JSON.
const (
	MaxBytes  = 2 << 20
	MaxValues = 100_000
)

const (
	// maxPunctuation bounds the values before they are parsed: each needs a mark beside it.
	maxPunctuation = 150_000
	// smallText is cheap to convert, unless it has aliases.
	smallText = 16 << 10
)

// ErrTooLarge is for a text that is past a limit. Its words follow a field's name.
var ErrTooLarge = fmt.Errorf("takes more than %d MiB, or has more than %d values, with its aliases written out",
	MaxBytes>>20, MaxValues)

var (
	// converting lets one costly text be converted at a time.
	converting sync.Mutex
	// recent has the results for costly texts, since each reconcile asks several times.
	recent = lru.New(8)
)

type result struct {
	json string
	err  error
}

// ToJSON is yaml.YAMLToJSON within the limits.
func ToJSON(text string) (string, error) {
	if punctuation(text) > maxPunctuation {
		return "", ErrTooLarge
	}
	if len(text) <= smallText {
		size, err := expandedSize(text)
		if err != nil {
			return "", err
		}
		if size <= smallText {
			return convert(text)
		}
	}
	return convertCostly(text)
}

func convertCostly(text string) (string, error) {
	key := sha256.Sum256([]byte(text))
	if known, found := recent.Get(key); found {
		return known.(result).json, known.(result).err
	}

	converting.Lock()
	defer converting.Unlock()
	var converted result
	_, converted.err = expandedSize(text)
	if converted.err == nil {
		converted.json, converted.err = convert(text)
	}
	recent.Add(key, converted)
	return converted.json, converted.err
}

func convert(text string) (string, error) {
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return "", err
	}
	json := string(converted)
	if len(json) > MaxBytes || jsonstream.Exceeds(json, MaxValues) {
		return "", ErrTooLarge
	}
	return json, nil
}

// punctuation also counts the marks within strings, which only a parser could tell apart.
func punctuation(text string) int {
	count := 0
	for _, mark := range []string{",", ":", "[", "{", "?", "- ", "-\t", "-\n", "-\r", "-\u0085", "-\u2028", "-\u2029"} {
		count += strings.Count(text, mark)
	}
	return count
}

// expandedSize is about the size of a text with its aliases written out. It writes none out.
func expandedSize(text string) (int, error) {
	mayHaveAliases := strings.Contains(text, "&") && strings.Contains(text, "*")
	if !mayHaveAliases {
		return len(text), nil
	}
	var document yamlnodes.Node
	if err := yamlnodes.Unmarshal([]byte(text), &document); err != nil {
		return 0, err
	}

	var total expansion
	if !total.add(&document) {
		return 0, ErrTooLarge
	}
	return total.bytes + total.nodes, nil
}

type expansion struct {
	bytes int
	nodes int
}

// add counts a node with all that is in it. It stops and returns false at a limit, which also ends a cycle.
func (e *expansion) add(node *yamlnodes.Node) bool {
	e.nodes++
	e.bytes += clip.StoredSize(node.Value)
	if e.bytes > MaxBytes || e.nodes > 2*MaxValues { // keys are nodes too
		return false
	}
	if node.Alias != nil {
		return e.add(node.Alias)
	}
	for _, child := range node.Content {
		if !e.add(child) {
			return false
		}
	}
	return true
}
