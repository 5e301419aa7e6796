package handover

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const groupsField = "workerGroupSpecs"

// fieldSet is an entry's fieldsV1: a tree with "f:NAME" for each field, and "k:KEY" for each item of a keyed list.
type fieldSet map[string]fieldSet

// parse gives an empty set for an entry that cannot be read.
func parse(entry metav1.ManagedFieldsEntry) fieldSet {
	var fields fieldSet
	text, err := json.Marshal(entry.FieldsV1)
	if err != nil || json.Unmarshal(text, &fields) != nil {
		return nil
	}
	return fields
}

// at is the part of the set under some fields, or nil.
func (s fieldSet) at(path ...string) fieldSet {
	for _, name := range path {
		s = s["f:"+name]
	}
	return s
}

// findHeir finds the entry that should own the groups: the one that applies the head. It finds none if anyone owns a
// group by name, since the groups were then written under today's CRDs.
func findHeir(entries []metav1.ManagedFieldsEntry, clusterPath []string) (index int, found bool) {
	hasGroups := false
	for i, entry := range entries {
		cluster := parse(entry).at(clusterPath...)
		groups := cluster.at(groupsField)
		hasGroups = hasGroups || groups != nil
		for _, group := range groups {
			if group.at("groupName") != nil {
				return 0, false
			}
		}

		applies := entry.Operation == metav1.ManagedFieldsOperationApply && entry.APIVersion == rayv1.GroupVersion.String()
		if applies && cluster.at("headGroupSpec", "template", "spec", "containers") != nil {
			index = i
			found = true
		}
	}
	return index, found && hasGroups
}

// giveGroups makes the entry that findHeir chose an owner of the groups' fields.
func giveGroups(entry *metav1.ManagedFieldsEntry, clusterPath []string, groups fieldSet) error {
	fields := parse(*entry)
	fields.at(clusterPath...)["f:"+groupsField] = groups

	text, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, entry.FieldsV1)
}
