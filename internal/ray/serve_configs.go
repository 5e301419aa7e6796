package ray

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"

	"github.com/heliostat/heliostat/internal/jsonstream"
	"github.com/heliostat/heliostat/internal/packed"
)

// These bound the configs in one answer together. They are above the limits of spec.serveConfigV2.
const (
	maxConfigBytes  = 3 << 20
	maxConfigValues = 120_000
)

var errLargeConfigs = jsonstream.LimitError(fmt.Sprintf(
	"its configs take more than %d MiB or have more than %d values", maxConfigBytes>>20, maxConfigValues))

// serveConfigs are the parts of a config that Serve shows, in canonical JSON. Each is nil if Serve has none.
type serveConfigs struct {
	applications []namedConfig
	httpOptions  json.RawMessage
	grpcOptions  json.RawMessage

	bytes  int
	values int
}

type namedConfig struct {
	name string
	json json.RawMessage
}

// into gives a function that reads one part of the config.
func (c *serveConfigs) into(target *json.RawMessage, a *answer) func() error {
	return func() error {
		before := a.Values()
		text, err := a.Canonical(func(bytes int) error {
			c.bytes += bytes
			if c.bytes > maxConfigBytes || c.values+a.Values()-before > maxConfigValues {
				return errLargeConfigs
			}
			return a.keep(bytes)
		})
		c.values += a.Values() - before
		if string(text) != "null" {
			*target = text
		}
		return err
	}
}

// add passes over an application that has no config, as one has that is being deleted.
func (c *serveConfigs) add(config namedConfig) {
	if config.json != nil {
		c.applications = append(c.applications, config)
		c.bytes += len(config.name)
	}
}

// summarize puts into the state all that is needed of the configs, so that they need not be kept.
func (c *serveConfigs) summarize(state *ServeState, query ServeQuery) {
	slices.SortFunc(c.applications, func(a, b namedConfig) int { return cmp.Compare(a.name, b.name) })
	var configs []json.RawMessage
	for _, app := range c.applications {
		configs = append(configs, app.json)
	}

	state.Fingerprint = fingerprint(configs, state.Capacity)
	state.configsDigest = digestInAnyOrder(configs)
	if !query.WithConfig || len(configs) == 0 {
		return
	}
	state.PackedConfig = packed.Pack(c.whole(configs, state))
	if len(state.PackedConfig) > packed.MaxConfig {
		state.PackedConfig = ""
		state.Omitted.Config = true
	}
}

func (c *serveConfigs) whole(applications []json.RawMessage, state *ServeState) string {
	config := map[string]any{
		"applications":    applications,
		"proxy_location":  state.ProxyLocation,
		"http_options":    c.httpOptions,
		"grpc_options":    c.grpcOptions,
		"target_capacity": state.Capacity,
	}
	maps.DeleteFunc(config, func(_ string, value any) bool { return reflect.ValueOf(value).IsZero() })

	text, _ := json.Marshal(config) // every value was decoded from JSON
	return string(text)
}

// fingerprint is the start of the SHA-256 of the JSON [configs,capacity]. It is part of the stored receipt, so a
// new format would have every service deployed again.
func fingerprint(configs []json.RawMessage, capacity *float64) string {
	hash := sha256.New()
	write := func(text string) { _, _ = io.WriteString(hash, text) } // a hash cannot fail

	separator := "[["
	for _, config := range configs {
		write(separator)
		hash.Write(config)
		separator = ","
	}
	if len(configs) == 0 {
		write("[null")
	} else {
		write("]")
	}
	number, _ := json.Marshal(capacity) // it was decoded from JSON
	write("," + string(number) + "]")
	return hex.EncodeToString(hash.Sum(nil)[:10])
}

func digestInAnyOrder(configs []json.RawMessage) string {
	if len(configs) == 0 {
		return ""
	}
	sorted := slices.SortedFunc(slices.Values(configs), func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
	return fingerprint(sorted, nil)
}

// Shows reports whether Serve plainly runs a config. Serve rewrites some configs, so false proves nothing.
func (s *ServeState) Shows(config string) bool {
	if s.configsDigest == "" || jsonstream.Exceeds(config, maxConfigValues) {
		return false
	}
	var wanted struct {
		Capacity     *float64          `json:"target_capacity"`
		Applications []json.RawMessage `json:"applications"`
	}
	err := json.Unmarshal([]byte(config), &wanted)
	if err != nil || !reflect.DeepEqual(wanted.Capacity, s.Capacity) {
		return false
	}

	unlimited := func(int) error { return nil }
	for i, app := range wanted.Applications {
		wanted.Applications[i], err = jsonstream.NewReader(bytes.NewReader(app), maxAnswer).Canonical(unlimited)
		if err != nil {
			return false
		}
	}
	return digestInAnyOrder(wanted.Applications) == s.configsDigest
}
