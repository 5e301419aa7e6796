package apply

import "strings"

// OverQuota goes by the text, because the API server gives a quota's refusal no reason of its own.
func OverQuota(err error) bool {
	return err != nil && strings.Contains(err.Error(), "exceeded quota")
}
