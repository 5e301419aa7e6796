package ray

import (
	"context"
	"errors"
	"regexp"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

// plausibleVersion bounds what goes into status, since users' code runs on the head.
var plausibleVersion = regexp.MustCompile(`^[0-9][0-9A-Za-z.+-]{0,39}$`)

// Version is the version of Ray that the head runs.
func (c Client) Version(ctx context.Context) (string, error) {
	var version string
	if err := c.get(ctx, "/api/version", fields(jsonstream.Fields{"ray_version": &version})); err != nil {
		return "", err
	}
	if !plausibleVersion.MatchString(version) {
		return "", errors.New("the dashboard's answer is not a version")
	}
	return version, nil
}
