package ray

import (
	"context"
	"errors"
	"net/url"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

// LiveWorkers counts the nodes that have joined the head and are alive.
func (c Client) LiveWorkers(ctx context.Context) (int, error) {
	query := url.Values{
		"limit":             {"1"},
		"filter_keys":       {"state"},
		"filter_predicates": {"="},
		"filter_values":     {"ALIVE"},
	}
	var succeeded bool
	var matching int
	wanted := stateResult(&succeeded, jsonstream.Fields{"num_filtered": &matching})
	if err := c.get(ctx, "/api/v0/nodes?"+query.Encode(), fields(wanted)); err != nil {
		return 0, err
	}
	if !succeeded {
		return 0, errors.New("the dashboard cannot list the nodes")
	}
	const theHeadItself = 1
	return max(matching-theHeadItself, 0), nil
}
