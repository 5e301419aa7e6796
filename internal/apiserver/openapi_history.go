package apiserver

func historyOperations() []operation {
	const (
		runs    = "/history/{namespace}/"
		run     = runs + "{id}"
		attempt = run + "/attempts/{attempt}"
		file    = attempt + "/files/{file}"
	)
	page := node{"type": "object", "properties": node{"items": node{"type": "array", "items": anyObject}, "total": anyCount}}

	return []operation{
		{
			method:  "get",
			path:    runs,
			summary: "List the recorded runs, with the latest start first",
			answer:  page,
			queries: []string{"search", "name", "kind", "owner", "outcome", "since", "until", "offset", "limit"},
		},
		{method: "get", path: run, summary: "Read a run's outcome, attempts, pods, events and usage", answer: anyObject},
		{method: "get", path: run + "/objects", summary: "Read a run's Ray objects as last seen", answer: listOf(anyObject)},
		{
			method:  "get",
			path:    attempt + "/{list}",
			summary: "List an attempt's jobs, nodes, actors, tasks, failed-tasks or files",
			answer:  page,
			queries: []string{"search", "offset", "limit"},
		},
		{
			method:     "get",
			path:       file,
			summary:    "Read a log or an output file. X-File-Size has its size, and X-File-Offset where the answer starts",
			answer:     node{"type": "string", "format": "binary"},
			answerType: "application/octet-stream",
			queries:    []string{"offset", "length", "tail"},
		},
		{
			method:  "get",
			path:    file + "/search",
			summary: "Find the lines of a file that have a text, whatever its case",
			answer:  page,
			queries: []string{"text", "limit"},
		},
	}
}
