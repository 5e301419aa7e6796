package desired

// The keys and notes of a job's saved result that its readers go by.
const (
	// ResultClusterKey names the cluster of the attempt that the result is of.
	ResultClusterKey = "rayClusterName"
	// ResultLogCutShort ends a log that is an earlier copy.
	ResultLogCutShort = "[the log may go on: the job had not been seen to end when this was read]"
	// ResultLogLost stands in place of a log.
	ResultLogLost = "[the log could not be read]"
)
