package ray

import (
	"context"
	"errors"
	"net/url"
)

// LiveWorkers counts the nodes that have joined the head and are alive.
func (c Client) LiveWorkers(ctx context.Context) (int, error) {
	query := url.Values{
		"limit":             {"1"},
		"filter_keys":       {"state"},
		"filter_predicates": {"="},
		"filter_values":     {"ALIVE"},
	}
	var answer struct {
		OK   bool `json:"result"`
		Data struct {
			Result struct {
				Matching int `json:"num_filtered"`
			} `json:"result"`
		} `json:"data"`
	}
	if err := c.get(ctx, "/api/v0/nodes?"+query.Encode(), decodeInto(&answer)); err != nil {
		return 0, err
	}
	if !answer.OK {
		return 0, errors.New("the dashboard cannot list the nodes")
	}
	const theHeadItself = 1
	return max(answer.Data.Result.Matching-theHeadItself, 0), nil
}
