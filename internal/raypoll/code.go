package raypoll

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
)

// repinInterval is how often to provide code that is still needed. Ray drops a package ten minutes after the last time.
const repinInterval = 2 * time.Minute

// Code hands stored code to heads.
type Code struct {
	secrets  client.Reader
	uploader ray.Uploader
}

// NewCode needs a reader that goes to the API server, since no cache holds stored code.
func NewCode(secrets client.Reader) Code {
	return Code{secrets: secrets, uploader: ray.NewUploader()}
}

// Provide makes sure that a head has every stored package whose URI stands in a text, and keeps them for ten minutes.
// It waits for the head, so only a follower may call it. WhyUnusable tells which of its errors will not pass.
func (c Code) Provide(ctx context.Context, head ray.Client, namespace, text string) error {
	store := c.store(namespace)
	for _, ref := range codestore.RefsIn(text) {
		open := func(ctx context.Context) (io.Reader, int, error) {
			content, err := store.Open(ctx, ref.Digest)
			if err != nil {
				return nil, 0, err
			}
			return content, content.Size, nil
		}
		if err := c.uploader.Provide(ctx, head, ray.Package{Name: ref.Name, Open: open}); err != nil {
			return fmt.Errorf("the code %s cannot be handed to Ray: %w", ref.URI(), err)
		}
	}
	return nil
}

func (c Code) store(namespace string) codestore.Store {
	return codestore.Store{Reader: c.secrets, Namespace: namespace}
}

// WhyUnusable explains an error of Provide that only storing the code again can cure. It is nil for any other.
func WhyUnusable(err error) *cause.Cause {
	switch {
	case errors.Is(err, codestore.ErrMissing):
		return cause.New(reasons.StoredCodeMissing, err.Error())
	case errors.Is(err, codestore.ErrDamaged):
		return cause.New(reasons.StoredCodeDamaged, err.Error())
	}
	return nil
}
