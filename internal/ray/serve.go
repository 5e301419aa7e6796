package ray

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	servePath = "/api/serve/applications/"
	// deployTimeout allows for the first config, which starts Serve.
	deployTimeout = 90 * time.Second
	defaultApp    = "default"
)

// Filters for Client.ServeState.
const (
	// Declarative leaves out the applications that were started from Python.
	Declarative     = "?api_type=declarative"
	allApplications = ""
)

// Application is Ray's status of a Serve application.
type Application struct {
	Status      string
	Message     string
	Deployments map[string]Deployment
}

// Deployment is Ray's status of a Serve deployment.
type Deployment struct {
	Status  string
	Message string
	// Wanted and Running count replicas.
	Wanted  int
	Running int
}

// ServeState is Serve's description of itself.
type ServeState struct {
	Capacity      *float64                      `json:"target_capacity"`
	ProxyLocation string                        `json:"proxy_location"`
	HTTPOptions   any                           `json:"http_options"`
	GRPCOptions   any                           `json:"grpc_options"`
	Applications  map[string]applicationDetails `json:"applications"`
}

type applicationDetails struct {
	Status      string                       `json:"status"`
	Message     string                       `json:"message"`
	Source      string                       `json:"source"`
	Config      map[string]any               `json:"deployed_app_config"`
	Deployments map[string]deploymentDetails `json:"deployments"`
}

type deploymentDetails struct {
	Status   string `json:"status"`
	Message  string `json:"message"`
	Wanted   int    `json:"target_num_replicas"`
	Replicas []struct {
		State string `json:"state"`
	} `json:"replicas"`
}

// ServeState asks Serve to describe itself. The state is never nil.
func (c Client) ServeState(ctx context.Context, filter string) (*ServeState, error) {
	state := &ServeState{}
	err := c.get(ctx, servePath+filter, func(body io.Reader) error {
		return decodeExactly(io.LimitReader(body, maxLongAnswer), state)
	})
	if filter == Declarative {
		// An older Ray ignores the filter.
		maps.DeleteFunc(state.Applications, func(_ string, app applicationDetails) bool { return app.Source == "imperative" })
	}
	return state, err
}

// Deploy replaces Serve's config.
func (c Client) Deploy(ctx context.Context, config string) error {
	return c.call(ctx, request{method: http.MethodPut, path: servePath, body: config, timeout: deployTimeout}, ignoreBody)
}

// validationError is how Serve's verdict on a config starts, with pydantic 1 and with pydantic 2.
var validationError = regexp.MustCompile(`^(ValidationError\(|\d+ validation errors? for )`)

// InvalidConfig reports whether Deploy has failed for the config itself. Serve answers 400 for any error of its
// controller too, such as a time-out of the GCS.
func InvalidConfig(err error) bool {
	answer, ok := errors.AsType[*statusError](err)
	return ok && answer.code == http.StatusBadRequest && validationError.MatchString(answer.body)
}

// ProbeProxy asks a Serve proxy, and not a dashboard, whether it is healthy.
func (c Client) ProbeProxy(ctx context.Context, limit time.Duration) error {
	return c.call(ctx, request{method: http.MethodGet, path: "/-/healthz", timeout: limit}, ignoreBody)
}

// StoppedOnTheWay reports whether an error is the API server's own, and so says nothing about the pod behind its proxy.
func StoppedOnTheWay(err error) bool {
	answer, ok := errors.AsType[*statusError](err)
	if !ok {
		return false
	}
	var status struct{ Kind, Message string }
	if err := json.Unmarshal([]byte(answer.body), &status); err != nil || status.Kind != "Status" {
		return false
	}

	triedThePod := strings.HasPrefix(status.Message, "error trying to reach service")
	tunnelIsDown := strings.Contains(status.Message, "No agent available") // Konnectivity's words
	return !triedThePod || tunnelIsDown
}

// decodeExactly keeps numbers as they were written, so that a large integer survives.
func decodeExactly(from io.Reader, value any) error {
	decoder := json.NewDecoder(from)
	decoder.UseNumber()
	return decoder.Decode(value)
}

// Statuses gives the status of each application, by name.
func (s *ServeState) Statuses() map[string]Application {
	applications := map[string]Application{}
	for name, app := range s.Applications {
		applications[cmp.Or(name, defaultApp)] = app.summary()
	}
	return applications
}

func (a applicationDetails) summary() Application {
	deployments := map[string]Deployment{}
	for name, deployment := range a.Deployments {
		deployments[name] = deployment.summary()
	}
	return Application{Status: a.Status, Message: a.Message, Deployments: deployments}
}

func (d deploymentDetails) summary() Deployment {
	summary := Deployment{Status: d.Status, Message: d.Message, Wanted: d.Wanted}
	for _, replica := range d.Replicas {
		if replica.State == "RUNNING" {
			summary.Running++
		}
	}
	return summary
}

// Configs are those of the applications that are not being deleted, in the order of their names.
func (s *ServeState) Configs() []map[string]any {
	var configs []map[string]any
	for _, name := range slices.Sorted(maps.Keys(s.Applications)) {
		if config := s.Applications[name].Config; config != nil {
			configs = append(configs, config)
		}
	}
	return configs
}

// Config puts together a config that would deploy what Serve runs. It is empty if that is nothing.
func (s *ServeState) Config() string {
	applications := s.Configs()
	if len(applications) == 0 {
		return ""
	}

	config := map[string]any{
		"applications":   applications,
		"proxy_location": s.ProxyLocation,
		"http_options":   s.HTTPOptions,
		"grpc_options":   s.GRPCOptions,
	}
	if s.Capacity != nil {
		config["target_capacity"] = s.Capacity
	}
	maps.DeleteFunc(config, func(_ string, value any) bool { return value == nil || value == "" })

	text, _ := json.Marshal(config) // every value was decoded from JSON
	return string(text)
}

// Shows reports whether Serve plainly runs a config. Serve rewrites some configs, so false proves nothing.
func (s *ServeState) Shows(config string) bool {
	var wanted struct {
		Capacity     *float64         `json:"target_capacity"`
		Applications []map[string]any `json:"applications"`
	}
	if err := decodeExactly(strings.NewReader(config), &wanted); err != nil {
		return false
	}
	if !reflect.DeepEqual(wanted.Capacity, s.Capacity) {
		return false
	}

	running := s.Configs()
	if len(running) == 0 || len(running) != len(wanted.Applications) {
		return false
	}
	for _, app := range wanted.Applications {
		isSame := func(other map[string]any) bool { return reflect.DeepEqual(app, other) }
		if !slices.ContainsFunc(running, isSame) {
			return false
		}
	}
	return true
}
