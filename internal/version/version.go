// Package version says which release a binary is.
package version

// Version is set at link time by the Makefile.
var Version = "dev"
