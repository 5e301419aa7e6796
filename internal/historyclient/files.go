package historyclient

import (
	"context"
	"io"
	"net/url"
	"strconv"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyapi"
)

// Part chooses a part of a file. Its zero value chooses all of it.
type Part struct {
	Offset int64
	// Length is the most bytes to read. With TailLines, they are the last ones.
	Length int64
	// TailLines chooses the last lines, in place of Offset.
	TailLines int
}

// Open reads a log or an output file. If the answer is cut short, reading fails.
func (c *Client) Open(ctx context.Context, key history.Key, attempt int, file history.File, part Part) (io.ReadCloser, error) {
	query := url.Values{}
	setNumber(query, "offset", part.Offset)
	setNumber(query, "length", part.Length)
	setNumber(query, "tail", int64(part.TailLines))

	response, err := c.Call(ctx, key.Namespace, fileRoute(key, attempt, file), query)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// Search finds the first lines of a file that have a text, whatever its case. A limit of zero means 100.
func (c *Client) Search(
	ctx context.Context, key history.Key, attempt int, file history.File, text string, limit int,
) (history.List[historyapi.Match], error) {
	query := url.Values{"text": {text}}
	setNumber(query, "limit", int64(limit))
	return getJSON[history.List[historyapi.Match]](ctx, c, key.Namespace, append(fileRoute(key, attempt, file), "search"), query)
}

func fileRoute(key history.Key, attempt int, file history.File) []string {
	return append(listRoute(key, attempt, history.Files), strconv.Itoa(file.Number))
}

func setNumber(values url.Values, name string, number int64) {
	if number != 0 {
		values.Set(name, strconv.FormatInt(number, 10))
	}
}
