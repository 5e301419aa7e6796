package apply

import (
	"maps"
	"slices"
)

// wholeMaps are the maps that mean something else with one more key.
var wholeMaps = []string{fieldSelector, fieldPodSelector}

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
		if oldMap, isMap := old.(fields); isMap {
			addedByOthers := merge(join(path, key), oldMap, nil, child(live, key))
			if len(addedByOthers) > 0 {
				merged[key] = addedByOthers
			}
		}
	}

	for key, value := range wanted {
		name := join(path, key)
		wantedMap, isMap := value.(fields)
		switch {
		case isMap && !slices.Contains(wholeMaps, name):
			merged[key] = merge(name, child(applied, key), wantedMap, child(live, key))
		case name == fieldPorts || name == fieldListeners:
			merged[key] = mergePorts(items(applied[key]), items(value), items(live[key]))
		default:
			merged[key] = value
		}
	}
	return merged
}

// mergePorts pairs ports by name, so that an allocated node port survives a change to its port.
func mergePorts(applied, wanted, live []fields) []any {
	var merged []any
	for _, port := range live {
		if want := sameName(wanted, port); want != nil {
			merged = append(merged, merge("port", sameName(applied, port), want, port))
			continue
		}
		addedByOthers := sameName(applied, port) == nil
		if addedByOthers && !numberTaken(wanted, port) {
			merged = append(merged, port)
		}
	}
	for _, port := range wanted {
		if sameName(live, port) == nil {
			merged = append(merged, port)
		}
	}
	return merged
}

// sameName finds the one of ports that has port's name, or is nil.
func sameName(ports []fields, port fields) fields {
	for _, other := range ports {
		if other["name"] == port["name"] {
			return other
		}
	}
	return nil
}

// numberTaken reports whether one of ports listens where port does.
func numberTaken(ports []fields, port fields) bool {
	return slices.ContainsFunc(ports, func(other fields) bool {
		return other["port"] == port["port"] && other["protocol"] == port["protocol"] && other["hostname"] == port["hostname"]
	})
}
