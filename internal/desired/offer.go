package desired

import (
	"strconv"
	"strings"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// DeclaredResources is what `ray start` is told that a group's nodes offer, by Ray's names. Ray detects what is left
// out. It is not readable if a flag has a value that only the shell can work out.
func DeclaredResources(group rayspec.Group) (amounts map[string]float64, readable bool) {
	params := overlay(group.Params)
	addResourceParams(params, group)

	amounts, readable = customResources(params["resources"])
	if !readable {
		amounts = map[string]float64{}
	}
	for name, param := range map[string]string{"CPU": "num-cpus", "GPU": "num-gpus", "memory": "memory"} {
		text, given := params[param]
		if !given {
			continue
		}
		amount, err := strconv.ParseFloat(strings.Trim(text, `"'`), 64)
		if err != nil {
			readable = false
			continue
		}
		amounts[name] = amount
	}
	return amounts, readable
}
