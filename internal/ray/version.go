package ray

import (
	"context"
	"errors"
	"regexp"
)

// plausibleVersion bounds what goes into status, since users' code runs on the head.
var plausibleVersion = regexp.MustCompile(`^[0-9][0-9A-Za-z.+-]{0,39}$`)

// Version is the version of Ray that the head runs.
func (c Client) Version(ctx context.Context) (string, error) {
	var answer struct {
		Version string `json:"ray_version"`
	}
	if err := c.get(ctx, "/api/version", decodeInto(&answer)); err != nil {
		return "", err
	}
	if !plausibleVersion.MatchString(answer.Version) {
		return "", errors.New("the dashboard's answer is not a version")
	}
	return answer.Version, nil
}
