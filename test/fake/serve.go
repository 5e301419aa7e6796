// Package fake stands in for Ray's dashboard in tests of faults and scale. Its answers follow Ray 2.54's.
package fake

import (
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
	s.config, s.location = serveConfig{}, ""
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
		_ = json.NewEncoder(w).Encode(s.describe())
		s.seen = true
	case "PUT /api/serve/applications/":
		text, _ := io.ReadAll(request.Body)
		s.received = append(s.received, string(text))
		var config serveConfig
		if json.Unmarshal(text, &config) != nil || config.Applications == nil {
			http.Error(w, "ValidationError(model='ServeDeploySchema', errors=[{'loc': ('applications',), 'msg': 'field required'}])", http.StatusBadRequest)
			return
		}
		if s.config, s.seen = config, false; s.location == "" {
			if s.location = config.Location; s.location == "" {
				s.location = "EveryNode"
			}
		}
	default:
		http.NotFound(w, request)
	}
}

func (s *Serve) describe() map[string]any {
	applications := map[string]any{}
	for _, config := range s.config.Applications {
		name, _ := config["name"].(string)
		path, _ := config["import_path"].(string)
		wanted := int(math.Ceil(s.capacity() / 10))
		deployment := map[string]any{"status": "HEALTHY", "target_num_replicas": wanted, "replicas": slices.Repeat([]any{map[string]any{"state": "RUNNING"}}, wanted)}
		app := map[string]any{"status": "RUNNING", "deployed_app_config": config, "deployments": map[string]any{"main": deployment}}
		if strings.HasPrefix(path, "missing") {
			app["status"], app["message"], app["deployments"] = "DEPLOY_FAILED", "Traceback (most recent call last):\nModuleNotFoundError: No module named 'missing'", nil
		} else if !s.seen {
			app["status"] = "DEPLOYING"
		}
		applications[name] = app
	}
	return map[string]any{"applications": applications, "target_capacity": s.config.Capacity, "proxy_location": s.location}
}
