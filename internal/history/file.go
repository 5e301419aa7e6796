package history

// FileRole is what a file is to a run.
type FileRole string

// The values of FileRole.
const (
	DriverLog FileRole = "driver"
	WorkerLog FileRole = "worker"
	// SystemLog is one of Ray's own, such as the raylet's.
	SystemLog FileRole = "system"
	// Output is a file of the job's output directory.
	Output FileRole = "output"
)

// File is a log or an output file.
type File struct {
	// Number counts from 1 within the attempt. Storage and routes go by it, because users' code chooses the names.
	Number int      `json:"number"`
	Role   FileRole `json:"role"`
	Pod    string   `json:"pod,omitempty"`
	// Name is relative to Ray's directory of logs, or for an output file to the output directory.
	Name string `json:"name"`
	// Submission is set for a driver's log.
	Submission string `json:"submission,omitempty"`
	// Size is the bytes that a reader gets.
	Size int64 `json:"size"`
	// Omitted is how many bytes of the original were left out.
	Omitted int64 `json:"omitted,omitempty"`
	// Chunks are in storage only. The routes leave them out.
	Chunks []Chunk `json:"chunks,omitempty"`
}

// Chunk is a stored piece of a file.
type Chunk struct {
	// From and To are offsets in the original. A chunk that does not start where the last one ends follows a gap.
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Size differs from To-From if secret values were taken out.
	Size int64 `json:"size"`
	Bookmark
}

// Bookmark lets the recorder go on where a file's last chunk ends.
type Bookmark struct {
	// Base is the offset at which the file on the pod begins. It is above zero once a log has been rotated or truncated.
	Base int64 `json:"base,omitempty"`
	// Check is a checksum, which tells whether the file on the pod is still the same one.
	Check uint32 `json:"check,omitempty"`
}
