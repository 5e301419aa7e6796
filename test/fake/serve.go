package fake

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Serve is one cluster's Serve API and head proxy. An application whose import_path starts with "missing" cannot
// be imported; any other is DEPLOYING at first sight and then RUNNING, with ten replicas at full capacity.
type Serve struct {
	mutex    sync.Mutex
	received []string
	config   serveConfig
	location string
	seen     bool
}

type serveConfig struct {
	Location     string           `json:"proxy_location"`
	Capacity     *float64         `json:"target_capacity"`
	Applications []map[string]any `json:"applications"`
}

// Received lists the configs that were sent, rejected ones too.
func (s *Serve) Received() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.received)
}

// Capacity is the percentage of its replicas that it runs.
func (s *Serve) Capacity() float64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.capacity()
}

func (s *Serve) capacity() float64 {
	switch {
	case len(s.config.Applications) == 0:
		return 0
	case s.config.Capacity == nil:
		return 100
	}
	return *s.config.Capacity
}

// Restart loses everything, as a head does without GCS fault tolerance.
func (s *Serve) Restart() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.config = serveConfig{}
	s.location = ""
}

func (s *Serve) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch request.Method + " " + request.URL.Path {
	case "GET /-/healthz":
		if len(s.config.Applications) == 0 {
			http.Error(w, "Route table is not populated yet.", http.StatusServiceUnavailable)
		}
	case "GET /api/serve/applications/":
		writeJSON(w, s.describe())
		s.seen = true
	case "PUT /api/serve/applications/":
		s.deploy(w, request)
	default:
		http.NotFound(w, request)
	}
}

func (s *Serve) deploy(w http.ResponseWriter, request *http.Request) {
	text, _ := io.ReadAll(request.Body)
	s.received = append(s.received, string(text))

	var config serveConfig
	if err := json.Unmarshal(text, &config); err != nil || config.Applications == nil {
		const invalid = "ValidationError(model='ServeDeploySchema', errors=[{'loc': ('applications',), 'msg': 'field required'}])"
		http.Error(w, invalid, http.StatusBadRequest)
		return
	}

	s.config = config
	s.seen = false
	// Serve keeps the proxies' location from its first config.
	s.location = cmp.Or(s.location, config.Location, "EveryNode")
}

func (s *Serve) describe() map[string]any {
	applications := map[string]any{}
	for _, config := range s.config.Applications {
		name, _ := config["name"].(string)
		applications[name] = s.describeApplication(config)
	}
	return map[string]any{
		"applications":    applications,
		"target_capacity": s.config.Capacity,
		"proxy_location":  s.location,
	}
}

func (s *Serve) describeApplication(config map[string]any) map[string]any {
	importPath, _ := config["import_path"].(string)
	if strings.HasPrefix(importPath, "missing") {
		return map[string]any{
			"status":              "DEPLOY_FAILED",
			"message":             traceback + "ModuleNotFoundError: No module named 'missing'",
			"deployed_app_config": config,
			"deployments":         nil,
		}
	}

	status := "DEPLOYING"
	if s.seen {
		status = "RUNNING"
	}
	wanted := int(math.Ceil(s.capacity() / 10))
	deployment := map[string]any{
		"status":              "HEALTHY",
		"target_num_replicas": wanted,
		"replicas":            slices.Repeat([]any{map[string]any{"state": "RUNNING"}}, wanted),
	}
	return map[string]any{
		"status":              status,
		"deployed_app_config": config,
		"deployments":         map[string]any{"main": deployment},
	}
}
