package ray

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Only so many lines of demands are read, and only short ones.
const (
	maxLoadLines = 64
	maxLoadLine  = 2 << 10
)

var (
	// shapeLine matches " {'CPU': 1.0}: 3+ pending tasks/actors (2+ using placement groups)".
	shapeLine = regexp.MustCompile(
		`^ \{(.*)\}: (\d{1,9})\+ pending tasks/actors(?: \((\d{1,9})\+ using placement groups\))?$`)
	// groupLine matches " {'CPU': 1.0} * 2, {'GPU': 1.0} * 1 (PACK): 1+ pending placement groups".
	groupLine   = regexp.MustCompile(`^ (.*) \(([A-Z_]{1,20})\): \d+\+ pending placement groups$`)
	groupBundle = regexp.MustCompile(`\{(.*?)\} \* (\d{1,9})`)
	// dictEntry matches an entry of a Python dict, whose key is in either kind of quotes.
	dictEntry  = regexp.MustCompile(`(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"): (\d[\d.e+-]{0,30})`)
	dictEscape = regexp.MustCompile(`\\(['\\])`)
)

// Load is Ray's summary of what its scheduler has not placed. It costs the head little, and has no labels or owners.
type Load struct {
	// Stamp is the heading, which has the summary's time. It stays the same once autoscaler v1 has stopped.
	Stamp string
	// Shapes are the requests of tasks and actors, except those that wait within a placement group.
	Shapes []Bundle
	// Groups are some of the pending placement groups: autoscaler v2 shows only one for each strategy.
	Groups []Demand
}

// Empty reports whether nothing waits.
func (l Load) Empty() bool { return len(l.Shapes) == 0 && len(l.Groups) == 0 }

// Load works with either autoscaler, and with none.
func (c Client) Load(ctx context.Context) (Load, error) {
	status, err := c.statusText(ctx)
	if err != nil {
		return Load{}, err
	}
	return parseLoad(status)
}

func parseLoad(status string) (Load, error) {
	// Older versions of Ray write "Demands:", and newer ones "Pending Demands:".
	_, section, found := strings.Cut(status, "Demands:\n")
	if !found {
		return Load{}, errors.New("the head has not reported its demands yet")
	}
	heading, _, _ := strings.Cut(status, "\n")
	load := Load{Stamp: printable(heading)}

	lines := strings.SplitN(section, "\n", maxLoadLines+1)
	for _, line := range lines[:min(len(lines), maxLoadLines)] {
		// An error of the autoscaler may follow, with any text in it.
		if !strings.HasPrefix(line, " ") {
			break
		}
		if len(line) <= maxLoadLine {
			load.addShape(line)
			load.addGroup(line)
		}
	}
	return load, nil
}

func (l *Load) addShape(line string) {
	match := shapeLine.FindStringSubmatch(line)
	if match == nil {
		return
	}
	all, _ := strconv.Atoi(match[2])      // the pattern admits only numbers
	inGroups, _ := strconv.Atoi(match[3]) // zero if the line has no such note
	shape := Bundle{Resources: parseResources(match[1]), Count: all - inGroups}
	if shape.Count > 0 && len(shape.Resources) > 0 {
		l.Shapes = append(l.Shapes, shape)
	}
}

func (l *Load) addGroup(line string) {
	match := groupLine.FindStringSubmatch(line)
	if match == nil {
		return
	}
	group := Demand{Kind: KindPlacementGroup, Strategy: strings.Clone(match[2])}
	for _, bundle := range groupBundle.FindAllStringSubmatch(match[1], maxBundleShapes) {
		count, _ := strconv.Atoi(bundle[2]) // the pattern admits only numbers
		group.addBundle(Bundle{Resources: parseResources(bundle[1]), Count: count})
	}
	l.Groups = append(l.Groups, group)
}

func parseResources(dict string) Resources {
	resources := Resources{}
	for _, entry := range dictEntry.FindAllStringSubmatch(dict, maxEntries) {
		if amount, err := strconv.ParseFloat(entry[3], 64); err == nil {
			resources.set(dictEscape.ReplaceAllString(entry[1]+entry[2], "$1"), amount)
		}
	}
	return resources
}

// strategyOf finds the strategy of a placement group, which the state API leaves out. It is empty if in doubt.
func (l Load) strategyOf(group Demand) string {
	unlabelled := Demand{Kind: KindPlacementGroup}
	for _, bundle := range group.Bundles {
		unlabelled.addBundle(Bundle{Resources: bundle.Resources, Count: bundle.Count})
	}

	var strategies []string
	for _, shown := range l.Groups {
		if shown.listBundles() == unlabelled.listBundles() && !slices.Contains(strategies, shown.Strategy) {
			strategies = append(strategies, shown.Strategy)
		}
	}
	if len(strategies) != 1 {
		return ""
	}
	return strategies[0]
}
