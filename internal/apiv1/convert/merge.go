package convert

import (
	"encoding/json"
	"maps"
	"reflect"
	"strconv"
)

// This is a three-way merge of JSON values: it does to `stored` what turns `before` into `after`. Kubernetes' strategic
// merge would not do, since it replaces worker groups and tolerations whole, and fails on a repeated variable.

var (
	// itemKeys names the field that tells a list's items apart. The items of other lists go by their whole value.
	itemKeys = map[string]string{
		"workerGroupSpecs": "groupName",
		"env":              "name",
		"volumes":          "name",
		"volumeMounts":     "mountPath",
		"ports":            "containerPort",
	}
	// unions are the fields whose value, or each of whose items, may have only one of its alternatives.
	unions = map[string]bool{"env": true, "valueFrom": true, "volumes": true}
)

// merge gives nil for a value that is to go. field is the name under which the values are found.
func merge(field string, stored, before, after any) any {
	if reflect.DeepEqual(before, after) {
		return stored
	}

	switch stored := stored.(type) {
	case map[string]any:
		beforeMap, _ := before.(map[string]any)
		afterMap, _ := after.(map[string]any)
		merged := mergeMaps(stored, beforeMap, afterMap)
		if unions[field] {
			maps.DeleteFunc(merged, func(key string, _ any) bool { return afterMap[key] == nil })
		}
		if after == nil && len(merged) == 0 {
			return nil
		}
		return merged
	case []any:
		beforeList, _ := before.([]any)
		afterList, _ := after.([]any)
		merged := mergeLists(field, stored, beforeList, afterList)
		if len(merged) == 0 {
			return nil
		}
		return merged
	default:
		return after
	}
}

func mergeMaps(stored, before, after map[string]any) map[string]any {
	keys := maps.Clone(stored)
	maps.Copy(keys, after)

	merged := map[string]any{}
	for key := range keys {
		if value := merge(key, stored[key], before[key], after[key]); value != nil {
			merged[key] = value
		}
	}
	return merged
}

// mergeLists keeps the stored order, so that an update which changes nothing restarts nothing.
func mergeLists(field string, stored, before, after []any) []any {
	beforeItems := itemsByID(field, before)
	afterItems := itemsByID(field, after)
	storedItems := itemsByID(field, stored)

	var merged []any
	for i, item := range stored {
		id := itemID(field, i, item)
		isRemoved := beforeItems[id] != nil && afterItems[id] == nil
		// Of two variables with one name the later counts, and the earlier need not follow it.
		isAsWanted := reflect.DeepEqual(storedItems[id], afterItems[id])
		if isAsWanted {
			merged = append(merged, item)
		} else if !isRemoved {
			merged = append(merged, merge(field, item, beforeItems[id], afterItems[id]))
		}
	}

	for i, item := range after {
		id := itemID(field, i, item)
		isAdded := storedItems[id] == nil && !reflect.DeepEqual(beforeItems[id], afterItems[id])
		if isAdded {
			merged = append(merged, item)
		}
	}
	return merged
}

func itemsByID(field string, list []any) map[string]any {
	items := map[string]any{}
	for i, item := range list {
		items[itemID(field, i, item)] = item
	}
	return items
}

func itemID(field string, index int, item any) string {
	// Ray runs in the first container, whatever its name.
	if field == "containers" {
		return strconv.Itoa(index)
	}

	if fields, isMap := item.(map[string]any); isMap && itemKeys[field] != "" {
		item = fields[itemKeys[field]]
	}
	text, _ := json.Marshal(item)
	return string(text)
}
