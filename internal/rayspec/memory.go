package rayspec

import "k8s.io/apimachinery/pkg/api/resource"

// leastMemory is far below what any container needs.
var leastMemory = resource.MustParse("1Mi")

// LacksMemoryUnit reports whether an amount of memory is so small that its unit must be missing or wrong, as in 4
// (bytes) or 512m (thousandths of a byte).
func LacksMemoryUnit(amount resource.Quantity) bool {
	return amount.Sign() > 0 && amount.Cmp(leastMemory) < 0
}
