package apply

import (
	"maps"
	"slices"
)

// fields is an object, or a part of one, as decoded JSON.
type fields = map[string]any

// wholeMaps are the maps that mean something else with one more key.
var wholeMaps = []string{"spec.selector", "spec.podSelector"}

// merge returns live with the wanted fields set, and without those that were applied before and are no
// longer wanted. Everything else, which others have added, stays. Lists are replaced whole, except a
// Service's ports and a Gateway's listeners.
//
// Server-side apply would key those ports by number, and so refuse to move a named port that another
// manager also owns, as it does on every adopted Service.
func merge(path string, applied, wanted, live fields) fields {
	merged := fields{}
	maps.Copy(merged, live)
	for key, old := range applied {
		if _, stillWanted := wanted[key]; stillWanted {
			continue
		}
		delete(merged, key)
		if old, isMap := old.(fields); isMap {
			if rest := merge(join(path, key), old, nil, child(live, key)); len(rest) > 0 {
				merged[key] = rest
			}
		}
	}
	for key, value := range wanted {
		at := join(path, key)
		if value, isMap := value.(fields); isMap && !slices.Contains(wholeMaps, at) {
			merged[key] = merge(at, child(applied, key), value, child(live, key))
		} else if at == "spec.ports" || at == "spec.listeners" {
			merged[key] = mergePorts(items(applied[key]), items(wanted[key]), items(live[key]))
		} else {
			merged[key] = wanted[key]
		}
	}
	return merged
}

// mergePorts pairs ports by name, so that an allocated node port survives a change to its port.
func mergePorts(applied, wanted, live []fields) []any {
	named := func(ports []fields, port fields) fields {
		if i := slices.IndexFunc(ports, func(p fields) bool { return p["name"] == port["name"] }); i >= 0 {
			return ports[i]
		}
		return nil
	}
	var merged []any
	for _, port := range live {
		clashes := slices.ContainsFunc(wanted, func(p fields) bool {
			return p["port"] == port["port"] && p["protocol"] == port["protocol"] && p["hostname"] == port["hostname"]
		})
		if want := named(wanted, port); want != nil {
			merged = append(merged, merge("port", named(applied, port), want, port))
		} else if named(applied, port) == nil && !clashes {
			merged = append(merged, port)
		}
	}
	for _, port := range wanted {
		if named(live, port) == nil {
			merged = append(merged, port)
		}
	}
	return merged
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func child(parent fields, key string) fields {
	value, _ := parent[key].(fields)
	return value
}

func items(value any) []fields {
	list, _ := value.([]any)
	var objects []fields
	for _, item := range list {
		if object, ok := item.(fields); ok {
			objects = append(objects, object)
		}
	}
	return objects
}
