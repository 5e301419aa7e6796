package decode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// quantityPath matches the places where these kinds, and the Kubernetes types in them, hold a quantity.
	quantityPath = regexp.MustCompile(`\.(limits|requests|overhead)\.|\.(size|sizeLimit|divisor|desired(CPU|Memory|GPU|TPU))$`)
	// freeformPath matches the maps whose keys users choose, where a key such as size holds no quantity.
	freeformPath = regexp.MustCompile(`\.(metadata|labels|rayStartParams|nodeSelector)\.`)
)

// checkQuantities refuses a quantity such as 1e-999999999. The schema allows it, and parsing it would
// hold up every object of its kind.
func checkQuantities(data []byte) error {
	if !hasHugeExponent(data) {
		return nil
	}

	var tree any
	if err := json.Unmarshal(data, &tree); err != nil {
		return err
	}
	paths := hugeQuantities("", tree)
	if len(paths) == 0 {
		return nil
	}

	// Naming the least path keeps the error the same each time.
	return fmt.Errorf("%s: the quantity's exponent is out of range", strings.TrimPrefix(slices.Min(paths), "."))
}

// hasHugeExponent reports whether a string in JSON text ends in an exponent of three digits or more.
// A regular expression would take as long as decoding the text.
func hasHugeExponent(text []byte) bool {
	for {
		beforeQuote, rest, found := bytes.Cut(text, []byte(`"`))
		if !found {
			return false
		}
		if endsInHugeExponent(beforeQuote) {
			return true
		}
		text = rest
	}
}

func endsInHugeExponent(text []byte) bool {
	text = bytes.TrimSpace(text)
	beforeDigits := bytes.TrimRightFunc(text, unicode.IsDigit)
	if len(text)-len(beforeDigits) < 3 {
		return false
	}
	beforeSign := bytes.TrimRight(beforeDigits, "+-")
	return bytes.HasSuffix(beforeSign, []byte("e")) || bytes.HasSuffix(beforeSign, []byte("E"))
}

// hugeQuantities lists the paths of the quantities with a huge exponent, at or below a value.
func hugeQuantities(path string, value any) []string {
	var paths []string
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			paths = append(paths, hugeQuantities(path+"."+key, item)...)
		}
	case []any:
		for i, item := range value {
			paths = append(paths, hugeQuantities(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	case string:
		// hasHugeExponent is written for JSON text, in which a quote ends the value.
		if hasHugeExponent([]byte(value+`"`)) && holdsQuantity(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func holdsQuantity(path string) bool {
	return quantityPath.MatchString(path) && !freeformPath.MatchString(path)
}
