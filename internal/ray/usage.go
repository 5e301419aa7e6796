package ray

import (
	"context"
	"errors"
	"regexp"
	"strconv"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

const (
	// statusPath gives the text of `ray status`. Without format=1 the answer is empty under autoscaler v2.
	statusPath = "/api/cluster_status?format=1"
	// maxStatus has room for the lists of nodes that come before the usage.
	maxStatus = 512 << 10
)

// usageLine matches a line such as " 1.5/4.0 CPU" or " 1.00GiB/8.00GiB memory", up to any note on placement groups.
var usageLine = regexp.MustCompile(
	`(?m)^ (-?\d{1,15}(?:\.\d+)?(?:e-\d+)?)(|B|[KMGT]iB)/\S+ (CPU|GPU|memory|object_store_memory)(?: |$)`)

var unitSizes = map[string]float64{"": 1, "B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40}

// Usage is what tasks and actors have claimed from Ray's scheduler. It is not the load on the hardware.
type Usage struct {
	CPUs float64
	GPUs float64
	// MemoryBytes includes what is in the object store.
	MemoryBytes float64
}

// Usage works with either autoscaler, and with none.
func (c Client) Usage(ctx context.Context) (Usage, error) {
	status, err := c.statusText(ctx)
	if err != nil {
		return Usage{}, err
	}
	return parseUsage(status)
}

func (c Client) statusText(ctx context.Context) (string, error) {
	var status string
	err := c.get(ctx, statusPath, asJSON(maxAnswer, func(a *answer) error {
		return a.Fields(jsonstream.Fields{"data": jsonstream.Fields{"clusterStatus": a.Text(&status, maxStatus, 0)}})
	}))
	return status, err
}

func parseUsage(status string) (Usage, error) {
	used := map[string]float64{}
	for _, match := range usageLine.FindAllStringSubmatch(status, -1) {
		number, _ := strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
		resource := match[3]
		// The cluster's totals come first. An error of the autoscaler may follow, with any text in it.
		if _, seen := used[resource]; !seen {
			used[resource] = max(number, 0) * unitSizes[match[2]]
		}
	}

	// Every node has memory, even one without CPUs.
	if len(used) == 0 {
		return Usage{}, errors.New("the head has not reported its usage yet")
	}
	return Usage{CPUs: used["CPU"], GPUs: used["GPU"], MemoryBytes: used["memory"] + used["object_store_memory"]}, nil
}
