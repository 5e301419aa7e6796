package plugin

import (
	"context"
	"fmt"
	"strings"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/plural"
)

const (
	largestListed = 5
	shortDigest   = 12

	otherWaysForCode = "List what Ray does not need in .rayignore, and put the rest in the image, " +
		"on a volume, or at a remote URI such as s3://bucket/code.zip"
)

// toStore is what storing code or variables needs. The patch calls off the deletion of what was stored earlier.
var toStore = []need{
	{verb: "get", resource: "secrets"},
	{verb: "create", resource: "secrets"},
	{verb: "patch", resource: "secrets"},
}

func (a *app) storeIn(namespace string) codestore.Store {
	return codestore.Store{Reader: a.client, Writer: a.client, Namespace: namespace}
}

// storeCode stores what packCode has packed, and says what was there already.
func (a *app) storeCode(ctx context.Context, namespace string, code localCode) error {
	if err := code.checkSize(); err != nil {
		return err
	}
	for _, packed := range code {
		stored, err := a.storeIn(namespace).Put(ctx, packed.Data)
		if err != nil {
			return fmt.Errorf("%s: %w", packed.path, err)
		}

		digest := stored.Digest[:shortDigest]
		if stored.AlreadyThere {
			a.say("The code in %s is unchanged, and already stored as %s", packed, digest)
		} else {
			a.say("Stored the code in %s as %s", packed, digest)
		}
	}
	return nil
}

// sayNotStored is what --dry-run does in place of storeCode.
func (a *app) sayNotStored(code localCode) {
	for _, packed := range code {
		a.say("The code in %s was not stored, since this is a dry run. Its URI would be %s", packed, packed.ref.URI())
	}
}

// checkSize fails with codestore.ErrTooLarge, the largest files and the other ways to get them to Ray.
func (c localCode) checkSize() error {
	for _, packed := range c {
		if len(packed.Data) <= codestore.MaxSize {
			continue
		}

		var largest strings.Builder
		for _, entry := range packed.Largest(largestListed) {
			fmt.Fprintf(&largest, "%12s  %s\n", sizeInWords(entry.Size), entry.Name)
		}
		const format = "the code in %s %w. Its largest files, zipped:\n%s%s"
		return fmt.Errorf(format, packed, codestore.ErrTooLarge, largest.String(), otherWaysForCode)
	}
	return nil
}

// String is as in "src (3 files, 1.2 KiB)".
func (p localPackage) String() string {
	return fmt.Sprintf("%s (%s, %s)", p.path, plural.Count(p.Files, "file"), sizeInWords(len(p.Data)))
}

func sizeInWords(bytes int) string {
	if bytes < 1<<10 {
		return plural.Count(bytes, "byte")
	}
	if bytes < 1<<20 {
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
