package historyclient

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"time"

	"github.com/heliostat/heliostat/internal/history"
)

// maxAnswerSize is far above any answer in JSON that the recorder gives.
const maxAnswerSize = 256 << 20

// List gives a page of a namespace's runs, with the latest start first.
func (c *Client) List(ctx context.Context, namespace string, query history.Query) (history.List[history.Summary], error) {
	values := Page{Search: query.Search, Offset: query.Offset, Limit: query.Limit}.values()
	setText(values, "name", query.Name)
	setText(values, "kind", query.Kind)
	setText(values, "owner", query.Owner)
	setTime(values, "since", query.Since)
	setTime(values, "until", query.Until)
	for _, outcome := range query.Outcomes {
		values.Add("outcome", string(outcome))
	}

	list, err := getJSON[history.List[history.Summary]](ctx, c, namespace, nil, values)
	for i := range list.Items {
		list.Items[i].Namespace = namespace // one namespace's Secret must not put runs under another's name
	}
	return list, err
}

// Get reads a record.
func (c *Client) Get(ctx context.Context, key history.Key) (history.Record, error) {
	record, err := getJSON[history.Record](ctx, c, key.Namespace, []string{key.ID}, nil)
	record.Key = key
	return record, err
}

// Objects reads the last seen copies of a run's Ray objects.
func (c *Client) Objects(ctx context.Context, key history.Key) (history.Objects, error) {
	return getJSON[history.Objects](ctx, c, key.Namespace, []string{key.ID, "objects"}, nil)
}

// Page chooses a part of a list. Its zero value chooses all of it.
type Page struct {
	// Search has words, each of which an item must have.
	Search string
	Offset int
	Limit  int
}

func (p Page) values() url.Values {
	values := url.Values{"offset": {strconv.Itoa(p.Offset)}, "limit": {strconv.Itoa(p.Limit)}}
	setText(values, "search", p.Search)
	return values
}

// Items reads one of an attempt's lists. T is the type that history gives for that name.
func Items[T any](
	ctx context.Context, c *Client, key history.Key, attempt int, name history.ListName, page Page,
) (history.List[T], error) {
	return getJSON[history.List[T]](ctx, c, key.Namespace, listRoute(key, attempt, name), page.values())
}

func listRoute(key history.Key, attempt int, name history.ListName) []string {
	return []string{key.ID, "attempts", strconv.Itoa(attempt), string(name)}
}

func getJSON[T any](ctx context.Context, c *Client, namespace string, segments []string, query url.Values) (T, error) {
	var value T
	response, err := c.Call(ctx, namespace, segments, query)
	if err != nil {
		return value, err
	}
	defer response.Body.Close()

	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswerSize)).Decode(&value); err != nil {
		return value, fmt.Errorf("reading the recorder's answer: %w", err)
	}
	return value, nil
}

func setText(values url.Values, name, text string) {
	if text != "" {
		values.Set(name, text)
	}
}

func setTime(values url.Values, name string, moment time.Time) {
	if !moment.IsZero() {
		values.Set(name, moment.UTC().Format(time.RFC3339Nano))
	}
}
