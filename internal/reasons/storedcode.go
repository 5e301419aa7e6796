package reasons

// UploadingCode is the wait for stored code to reach a head.
const UploadingCode = "UploadingCode"

// Why what an object names in its namespace's stored code cannot be handed to Ray.
const (
	StoredCodeMissing = "StoredCodeMissing"
	StoredCodeDamaged = "StoredCodeDamaged"
	EnvSecretMissing  = "EnvSecretMissing"
)
