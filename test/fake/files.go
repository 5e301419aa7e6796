package fake

import (
	"io"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// uncaught is what Ray's web server answers to an exception that Ray has not caught.
const uncaught = "500 Internal Server Error\n\nServer got itself in trouble"

// LogDirs has the log directory of each node that is alive, by the node's id. A node whose directory is nil does not
// answer.
type LogDirs map[string]fs.FS

// InFrontOf answers for the live nodes and for what is in the subdirectories of their logs. The rest goes to head.
func (d LogDirs) InFrontOf(head http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		path := request.URL.Path
		switch {
		case path == "/api/v0/nodes" && query.Get("filter_values") == "ALIVE":
			d.serveLiveNodes(w)
		case path == "/api/v0/logs":
			serveListing(w, d[query.Get("node_id")], query.Get("glob"))
		case path == "/api/v0/logs/file" && strings.Contains(query.Get("filename"), "/"):
			serveFile(w, d[query.Get("node_id")], query.Get("filename"), query.Get("lines"))
		default:
			head.ServeHTTP(w, request)
		}
	})
}

func (d LogDirs) serveLiveNodes(w http.ResponseWriter) {
	nodes := []map[string]any{}
	for _, id := range slices.Sorted(maps.Keys(d)) {
		nodes = append(nodes, map[string]any{"node_id": id, "state": "ALIVE", "state_message": nil})
	}
	list := map[string]any{"total": len(nodes), "num_filtered": len(nodes), "result": nodes}
	writeJSON(w, map[string]any{"result": true, "msg": "", "data": map[string]any{"result": list}})
}

// serveListing knows only the glob DIR/**/*.
func serveListing(w http.ResponseWriter, logs fs.FS, glob string) {
	if logs == nil {
		http.Error(w, uncaught, http.StatusInternalServerError)
		return
	}

	dir := strings.TrimSuffix(glob, "/**/*")
	byComponent := map[string][]string{}
	_ = fs.WalkDir(logs, dir, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == dir {
			return err
		}
		if info, err := fs.Stat(logs, name); err == nil && info.IsDir() {
			name += "/"
		}
		component := "internal"
		if strings.Contains(name, "worker") && strings.HasSuffix(name, ".out") {
			component = "worker_out"
		}
		byComponent[component] = append(byComponent[component], name)
		return nil
	})
	writeJSON(w, map[string]any{"result": true, "msg": "", "data": map[string]any{"result": byComponent}})
}

func serveFile(w http.ResponseWriter, logs fs.FS, name, lines string) {
	data, err := fs.ReadFile(logs, name)
	switch {
	case err != nil:
		http.Error(w, "A file is not found at: /tmp/ray/session/logs/"+name, http.StatusInternalServerError)
	case len(data) == 0:
		http.Error(w, uncaught, http.StatusInternalServerError)
	case lines == "-1":
		_, _ = w.Write(data)
	default:
		_, _ = io.WriteString(w, lastLines(string(data), defaultLogLines))
	}
}
