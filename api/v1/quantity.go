package v1

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

var (
	hugeExponent = regexp.MustCompile(`[eE][-+]?[0-9]{3,}\s*"`)
	// quantityPath matches the places where these kinds, and the Kubernetes types in them, hold a quantity.
	quantityPath = regexp.MustCompile(`\.(limits|requests|overhead)\.|\.(size|sizeLimit|divisor|desired(CPU|Memory|GPU|TPU))$`)
	freeformPath = regexp.MustCompile(`\.(metadata|labels|rayStartParams|nodeSelector)\.`)
)

// checkQuantities refuses a quantity such as 1e-999999999. The schema allows it, and parsing it would
// hold up every object of its kind.
func checkQuantities(data []byte) error {
	if !hugeExponent.Match(data) {
		return nil
	}
	var tree any
	if err := json.Unmarshal(data, &tree); err != nil {
		return err
	}
	if path := findHugeQuantity("", tree); path != "" {
		return fmt.Errorf("%s: the quantity's exponent is out of range", strings.TrimPrefix(path, "."))
	}
	return nil
}

// findHugeQuantity gives the least path of such a quantity, so that the answer is always the same.
func findHugeQuantity(path string, value any) (found string) {
	consider := func(path string, value any) {
		if other := findHugeQuantity(path, value); other != "" && (found == "" || other < found) {
			found = other
		}
	}
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			consider(path+"."+key, item)
		}
	case []any:
		for i, item := range value {
			consider(fmt.Sprintf("%s[%d]", path, i), item)
		}
	case string:
		if hugeExponent.MatchString(value+`"`) && quantityPath.MatchString(path) && !freeformPath.MatchString(path) {
			return path
		}
	}
	return found
}
