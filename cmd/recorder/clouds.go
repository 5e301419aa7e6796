package main

import (
	// Each driver adds a scheme to --storage. No other program links these SDKs.
	_ "gocloud.dev/blob/azureblob"
	_ "gocloud.dev/blob/gcsblob"
	_ "gocloud.dev/blob/s3blob"

	// The image has no file of the certificate authorities that the clouds use.
	_ "golang.org/x/crypto/x509roots/fallback"
)
