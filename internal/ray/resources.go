package ray

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/heliostat/heliostat/internal/clip"
)

const (
	// maxEntries bounds the resources, and the labels, of one request or node.
	maxEntries = 64
	// maxName has room for a label's key, which is the longest name that Ray allows.
	maxName = 320
	// implicitPrefix marks resources that every node has and none lists. Serve's max_replicas_per_node uses them.
	implicitPrefix = "node:__internal_implicit_resource_"
)

// Resources are amounts by Ray's names, such as CPU and GPU. Memory is in bytes.
type Resources map[string]float64

func (r Resources) set(name string, amount float64) {
	if amount > 0 && !strings.HasPrefix(name, implicitPrefix) {
		r[printable(name)] = amount
	}
}

// String gives "{CPU: 1, memory: 4Gi}".
func (r Resources) String() string { return braced(r, FormatAmount) }

// FormatAmount writes an amount to Ray's precision, and memory as Kubernetes does.
func FormatAmount(name string, amount float64) string {
	decimal := func(number, scale float64) string {
		return strconv.FormatFloat(math.Round(number*scale)/scale, 'f', -1, 64)
	}
	switch {
	case amount >= 1<<62:
		return strconv.FormatFloat(amount, 'g', 3, 64)
	case name == "memory" && amount >= 1<<30:
		return decimal(amount/(1<<30), 100) + "Gi"
	case name == "memory" && amount >= 1<<20:
		return decimal(amount/(1<<20), 100) + "Mi"
	}
	return decimal(amount, 10000)
}

// Labels are a node's labels, or a selector of them: "a", "!a", "in(a,b)" or "!in(a,b)" for each key.
type Labels map[string]string

// String gives "{zone: a}".
func (l Labels) String() string {
	return braced(l, func(_, value string) string { return value })
}

func braced[V any](entries map[string]V, format func(string, V) string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		parts = append(parts, fmt.Sprintf("%s: %s", name, format(name, entries[name])))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// printable makes a name from Ray fit for a status and a terminal. It copies, so the answer is not kept alive.
func printable(name string) string {
	return strings.Clone(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, clip.Text(name, maxName)))
}

// resources gives a function that reads an object of amounts.
func (a *answer) resources(into Resources) func() error {
	return func() error {
		return a.Members(func(name string) error {
			if len(into) >= maxEntries {
				return nil
			}
			var amount float64
			err := a.Number(&amount)
			into.set(name, amount)
			return err
		})
	}
}

// labels gives a function that reads an object of texts.
func (a *answer) labels(into Labels) func() error {
	return func() error {
		return a.Members(func(name string) error {
			if len(into) >= maxEntries {
				return nil
			}
			var value string
			err := a.Text(&value, maxName, 0)()
			into[printable(name)] = printable(value)
			return err
		})
	}
}
