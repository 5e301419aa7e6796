package v1

// TLSOptions encrypts and authenticates the gRPC traffic between Ray's processes.
type TLSOptions struct {
	// Enabled turns mutual TLS on.
	Enabled *bool `json:"enabled,omitempty"`
}
