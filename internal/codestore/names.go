package codestore

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Everything in this file is a stored format, which the Python client writes too. See docs/stored-code.md.
const (
	// Label is on every stored Secret. Its value is "code" or "env".
	Label = "heliostat.ray.io/stored"
	// AnnotationUnusedSince is the time at which the operator first found that nothing names a Secret.
	AnnotationUnusedSince = "heliostat.ray.io/unused-since"
	// annotationSize on each chunk is the size of the whole package, in bytes.
	annotationSize = "heliostat.ray.io/package-size"

	codeType   = "heliostat.ray.io/code"
	codePrefix = "ray-code-"
	chunkKey   = "chunk"
	// chunkSize leaves room for metadata below Kubernetes' limit of 1 MiB for a Secret.
	chunkSize = 768 << 10

	envType   = "heliostat.ray.io/env"
	envPrefix = "ray-env-"

	digestLength    = 40
	envSuffixLength = 20
)

var (
	packageURI = regexp.MustCompile(`gcs://([\w.+!-]{0,150}heliostat_([0-9a-f]{40})[\w.+-]{0,150}\.(?:zip|whl))`)
	// anyDigest also finds a package that is named without a URI, as a job's output is.
	anyDigest = regexp.MustCompile(`heliostat_([0-9a-f]{40})`)
	anyEnv    = regexp.MustCompile(`ray-env-[0-9a-z]{20}`)
	chunkName = regexp.MustCompile(`^ray-code-([0-9a-f]{40})-\d+$`)
)

// Ref names a stored package.
type Ref struct {
	Digest string
	// Name is the package's file name in Ray.
	Name string
}

// URI is how a runtime environment names the package.
func (r Ref) URI() string { return "gcs://" + r.Name }

// Digest is the start of the SHA-256 of a package, in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return shorten(sum[:])
}

func shorten(sum []byte) string { return hex.EncodeToString(sum)[:digestLength] }

// ZipRef names a zip file.
func ZipRef(digest string) Ref { return Ref{Digest: digest, Name: "heliostat_" + digest + ".zip"} }

// WheelRef names a wheel. pip reads the wheel's file name, so the digest goes in the part that is free: the build tag.
func WheelRef(digest, fileName string) (Ref, error) {
	const tags = 3 // Python, ABI and platform
	parts := strings.Split(fileName, "-")
	if len(parts) >= 2+tags {
		build := "0heliostat_" + digest
		name := strings.Join(slices.Concat(parts[:2], []string{build}, parts[len(parts)-tags:]), "-")
		ref := Ref{Digest: digest, Name: name}
		if slices.Contains(RefsIn(ref.URI()), ref) {
			return ref, nil
		}
	}
	return Ref{}, fmt.Errorf("%s is not named as a wheel: name it as in tool-1.0-py3-none-any.whl", fileName)
}

// RefsIn lists the stored packages whose URIs stand in a text, each once.
func RefsIn(text string) []Ref {
	if !strings.Contains(text, "heliostat_") {
		return nil
	}

	var refs []Ref
	seen := map[string]bool{}
	for _, match := range packageURI.FindAllStringSubmatch(text, -1) {
		name := match[1]
		if !seen[name] {
			seen[name] = true
			refs = append(refs, Ref{Digest: match[2], Name: name})
		}
	}
	return refs
}

// KeysIn lists the digests and the names of env Secrets that stand in a text. Keep takes them.
func KeysIn(text string) []string {
	keys := anyEnv.FindAllString(text, -1)
	for _, match := range anyDigest.FindAllStringSubmatch(text, -1) {
		keys = append(keys, match[1])
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// KeyOf is the key by which objects name a stored Secret. It is empty for a Secret that is not named as one.
func KeyOf(secretName string) string {
	if IsEnvName(secretName) {
		return secretName
	}
	if match := chunkName.FindStringSubmatch(secretName); match != nil {
		return match[1]
	}
	return ""
}

// IsEnvName reports whether a Secret is named as PutEnv names them.
func IsEnvName(name string) bool { return name != "" && anyEnv.FindString(name) == name }

func nameOfChunk(digest string, index int) string {
	return fmt.Sprintf("%s%s-%d", codePrefix, digest, index)
}

func countChunks(size int) int { return (size + chunkSize - 1) / chunkSize }
