package ray

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"
)

const (
	servePath = "/api/serve/applications/"
	// deployTimeout allows for the first config, which starts Serve.
	deployTimeout = 90 * time.Second
	// maxServeAnswer is larger than maxAnswer because Serve describes every replica.
	maxServeAnswer = 32 << 20
	defaultApp     = "default"
)

// Application is Ray's status of a Serve application.
type Application struct {
	Status, Message string
	Deployments     map[string]Deployment
}

// Deployment is Ray's status of a Serve deployment.
type Deployment struct {
	Status, Message string
	// Wanted and Running count replicas.
	Wanted, Running int
}

// ServeState is Serve's description of itself.
type ServeState struct {
	Capacity      *float64 `json:"target_capacity"`
	ProxyLocation string   `json:"proxy_location"`
	HTTPOptions   any      `json:"http_options"`
	GRPCOptions   any      `json:"grpc_options"`
	Applications  map[string]struct {
		Status, Message string
		Config          map[string]any `json:"deployed_app_config"`
		Deployments     map[string]struct {
			Status, Message string
			Wanted          int `json:"target_num_replicas"`
			Replicas        []struct{ State string }
		}
	}
}

// decodeExactly keeps numbers as they were written, so that a large integer survives.
func decodeExactly(from io.Reader, value any) error {
	decoder := json.NewDecoder(from)
	decoder.UseNumber()
	return decoder.Decode(value)
}

// Declarative leaves out the applications that were started from Python.
const Declarative = "?api_type=declarative"

func (c Client) ServeState(ctx context.Context, filter string) (*ServeState, error) {
	state := &ServeState{}
	return state, c.call(ctx, http.MethodGet, servePath+filter, "", func(body io.Reader) error {
		return decodeExactly(io.LimitReader(body, maxServeAnswer), state)
	})
}

func (c Client) Deploy(ctx context.Context, config string) error {
	return c.callWithin(ctx, deployTimeout, http.MethodPut, servePath, config, func(io.Reader) error { return nil })
}

func (s *ServeState) Statuses() map[string]Application {
	applications := map[string]Application{}
	for name, app := range s.Applications {
		deployments := map[string]Deployment{}
		for name, deployment := range app.Deployments {
			counted := Deployment{Status: deployment.Status, Message: deployment.Message, Wanted: deployment.Wanted}
			for _, replica := range deployment.Replicas {
				if replica.State == "RUNNING" {
					counted.Running++
				}
			}
			deployments[name] = counted
		}
		applications[cmp.Or(name, defaultApp)] = Application{app.Status, app.Message, deployments}
	}
	return applications
}

// Configs are those of the applications that are not being deleted, in the order of their names.
func (s *ServeState) Configs() (configs []map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(s.Applications)) {
		if config := s.Applications[name].Config; config != nil {
			configs = append(configs, config)
		}
	}
	return configs
}

// ProbeProxy asks a Serve proxy, and not a dashboard, whether it is healthy.
func (c Client) ProbeProxy(ctx context.Context, limit time.Duration) error {
	return c.callWithin(ctx, limit, http.MethodGet, "/-/healthz", "", func(io.Reader) error { return nil })
}

// Config puts together a config that would deploy what Serve runs. It is empty if that is nothing.
func (s *ServeState) Config() string {
	config := map[string]any{"applications": s.Configs(), "proxy_location": s.ProxyLocation, "http_options": s.HTTPOptions, "grpc_options": s.GRPCOptions}
	if s.Capacity != nil {
		config["target_capacity"] = s.Capacity
	}
	maps.DeleteFunc(config, func(_ string, value any) bool { return value == nil || value == "" })
	if len(s.Configs()) == 0 {
		return ""
	}
	text, _ := json.Marshal(config) // it was all JSON
	return string(text)
}

// Shows reports whether Serve plainly runs a config. Serve rewrites some configs, so false proves nothing.
func (s *ServeState) Shows(config string) bool {
	var wanted struct {
		Capacity     *float64 `json:"target_capacity"`
		Applications []map[string]any
	}
	if decodeExactly(strings.NewReader(config), &wanted) != nil {
		return false
	}
	running := s.Configs()
	return len(running) > 0 && len(wanted.Applications) == len(running) && reflect.DeepEqual(wanted.Capacity, s.Capacity) &&
		!slices.ContainsFunc(wanted.Applications, func(app map[string]any) bool {
			return !slices.ContainsFunc(running, func(other map[string]any) bool { return reflect.DeepEqual(app, other) })
		})
}
