package ray

import (
	"context"
	"errors"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

// Versions are those that Ray's client compares with its own.
type Versions struct {
	Ray    string
	Python string
}

// Versions asks the head what it was started with.
func (c Client) Versions(ctx context.Context) (Versions, error) {
	var versions Versions
	data := jsonstream.Fields{"rayVersion": &versions.Ray, "pythonVersion": &versions.Python}
	if err := c.get(ctx, "/api/v0/cluster_metadata", fields(jsonstream.Fields{"data": data})); err != nil {
		return Versions{}, err
	}
	if !plausibleVersion.MatchString(versions.Ray) || !plausibleVersion.MatchString(versions.Python) {
		return Versions{}, errors.New("the dashboard's answer has no versions")
	}
	return versions, nil
}
