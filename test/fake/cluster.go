package fake

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"html"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxRecords is the most that the GCS gives the state API.
const maxRecords = 10_000

// Cluster answers what a recorder asks of a head and of the nodes' agents. Do not edit it while it is being asked.
type Cluster struct {
	Session string
	// Records are by resource, as in Recorded.
	Records map[string][]Record
	// Logs are by node ID.
	Logs LogDirs
}

// Head is the dashboard.
func (c *Cluster) Head() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/version", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, map[string]string{"version": "4", "ray_version": "2.54.0", "session_name": c.Session})
	})
	mux.HandleFunc("/api/jobs/", func(w http.ResponseWriter, request *http.Request) {
		jobs := append([]Record{}, c.Records["jobs"]...)
		(&Recorded{Records: map[string][]Record{"jobs": jobs}}).ServeHTTP(w, request)
	})
	mux.HandleFunc("/api/v0/{resource}", c.serveState)
	mux.HandleFunc("/api/v0/logs", c.serveListing)
	mux.HandleFunc("/api/v0/logs/file", func(w http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		if logs := c.Logs[query.Get("node_id")]; logs != nil {
			serveFile(w, logs, query.Get("filename"), query.Get("lines"))
			return
		}
		http.Error(w, "Agent for node id: "+query.Get("node_id")+" doesn't exist.", http.StatusInternalServerError)
	})
	mux.HandleFunc("/nodes", c.serveSummary)
	return mux
}

func (c *Cluster) serveState(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	records := matching(c.Records[request.PathValue("resource")], query)
	total := len(records)
	records = records[max(total-maxRecords, 0):]

	limit, _ := strconv.Atoi(query.Get("limit"))
	list := Record{"total": total, "num_filtered": len(records), "result": records[:min(limit, len(records))]}
	writeJSON(w, Record{"result": true, "msg": "", "data": Record{"result": list}})
}

func (c *Cluster) serveListing(w http.ResponseWriter, request *http.Request) {
	logs := c.Logs[request.URL.Query().Get("node_id")]
	glob := request.URL.Query().Get("glob")
	if logs == nil || strings.HasSuffix(glob, "/**/*") {
		serveListing(w, logs, glob)
		return
	}

	names, _ := fs.Glob(logs, glob)
	for i, name := range names {
		if info, err := fs.Stat(logs, name); err == nil && info.IsDir() {
			names[i] += "/"
		}
	}
	writeJSON(w, Record{"result": true, "msg": "", "data": Record{"result": Record{"internal": names}}})
}

// serveSummary has each node use half of its two CPUs, a quarter of its GPU and 1 GiB. A dead one keeps its figures.
func (c *Cluster) serveSummary(w http.ResponseWriter, _ *http.Request) {
	summary := []Record{}
	for _, node := range c.Records["nodes"] {
		summary = append(summary, Record{
			"cpu":    50.0,
			"cpus":   []int{2, 2},
			"mem":    []any{4 << 30, 3 << 30, 25.0, 1 << 30},
			"gpus":   []Record{{"utilizationGpu": 25}},
			"raylet": Record{"nodeId": node["node_id"], "state": node["state"]},
		})
	}
	writeJSON(w, Record{"result": true, "msg": "Node summary fetched.", "data": Record{"summary": summary}})
}

// Agents answers for each node's agent, by the address that a request is sent to.
func (c *Cluster) Agents() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		host, _, _ := net.SplitHostPort(request.Host)
		at := slices.IndexFunc(c.Records["nodes"], func(node Record) bool { return node["node_ip"] == host })
		if at < 0 {
			http.Error(w, "no node has this address", http.StatusBadGateway)
			return
		}
		Agent(c.Logs[fmt.Sprint(c.Records["nodes"][at]["node_id"])]).ServeHTTP(w, request)
	})
}

// Agent serves a log directory as a node's agent does, with an index of each directory and with ranges.
func Agent(logs fs.FS) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		name := path.Clean("./" + strings.TrimPrefix(request.URL.Path, "/logs"))
		if entries, err := fs.ReadDir(logs, name); err == nil {
			serveIndex(w, name, entries)
			return
		}

		data, err := fs.ReadFile(logs, name)
		switch {
		case err != nil:
			w.WriteHeader(http.StatusNotFound)
		case len(data) == 0 && request.Header.Get("Range") != "":
			w.Header().Set("Content-Range", "bytes */0")
			w.WriteHeader(http.StatusRequestedRangeNotSatisfiable)
		default:
			w.Header().Set("Etag", fmt.Sprintf(`"%x-%x"`, crc32.ChecksumIEEE(data), len(data)))
			http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(data))
		}
	})
}

func serveIndex(w http.ResponseWriter, dir string, entries []fs.DirEntry) {
	title := "Index of /" + html.EscapeString(dir)
	fmt.Fprintf(w, "<html>\n<head>\n<title>%s</title>\n</head>\n<body>\n<h1>%[1]s</h1>\n<ul>\n", title)
	for _, entry := range entries {
		link := url.URL{Path: path.Join("/logs", dir, entry.Name())}
		label := html.EscapeString(entry.Name())
		if entry.IsDir() {
			label += "/"
		}
		fmt.Fprintf(w, "<li><a href=\"%s\">%s</a></li>\n", link.EscapedPath(), label)
	}
	fmt.Fprint(w, "</ul>\n</body>\n</html>")
}
