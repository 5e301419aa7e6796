package rayerror

import "regexp"

// monitorKill captures the node's address, the task's name, what it used, and the node's memory.
var monitorKill = regexp.MustCompile(
	`Memory on the node \(IP: ([^,\s]+),.*? name=(.*?), pid=\d+, memory used=([\d.]+GB)\) was running was [\d.]+GB / ([\d.]+GB)`)

// MonitorKill is what Ray's memory monitor says of a worker that it has killed.
type MonitorKill struct {
	// Address is the pod's IP, or its DNS name.
	Address string
	// Task is "Class.__init__" for an actor.
	Task string
	// Used and Total are as in "1.46GB", by which Ray means GiB.
	Used  string
	Total string
}

// MonitorKillIn finds the last kill that a text tells of, or is nil.
func MonitorKillIn(text string) *MonitorKill {
	matches := monitorKill.FindAllStringSubmatch(Plain(text), -1)
	if len(matches) == 0 {
		return nil
	}
	last := matches[len(matches)-1]
	return &MonitorKill{Address: last[1], Task: last[2], Used: last[3], Total: last[4]}
}
