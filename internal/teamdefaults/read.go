package teamdefaults

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"github.com/heliostat/heliostat/internal/yamldoc"
	"github.com/heliostat/heliostat/internal/yamlerror"
)

// MalformedError tells a ConfigMap that must be corrected from one that could not be fetched.
type MalformedError struct {
	Namespace string
	Cause     error
}

func (e *MalformedError) Error() string { return fmt.Sprintf("%s: %v", source(e.Namespace), e.Cause) }

func source(namespace string) string {
	return fmt.Sprintf("the team's defaults (ConfigMap %s in namespace %s)", ConfigMapName, namespace)
}

// Read gives a namespace's defaults, and a warning for each unknown key. The defaults are nil if there is no
// ConfigMap, or no right to read it.
func Read(ctx context.Context, server client.Reader, namespace string) (*Defaults, []string, error) {
	stored := &corev1.ConfigMap{}
	err := server.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ConfigMapName}, stored)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading %s: %w", source(namespace), err)
	}

	text, found := stored.Data[Key]
	if !found {
		cause := fmt.Errorf("data has no key %s: put the defaults under that key", Key)
		return nil, nil, &MalformedError{Namespace: namespace, Cause: cause}
	}
	defaults, warnings, err := Parse(text)
	if err != nil {
		return nil, nil, &MalformedError{Namespace: namespace, Cause: err}
	}

	for i, warning := range warnings {
		warnings[i] = source(namespace) + ": " + warning
	}
	return defaults, warnings, nil
}

// Parse reads and checks the text of defaults.yaml. An unknown key is only a warning, since it may be a newer chart's.
func Parse(text string) (*Defaults, []string, error) {
	data, err := yamldoc.Only([]byte(text))
	if err != nil {
		return nil, nil, yamlerror.Explain(text, err)
	}
	isEmpty := string(data) == "null"
	if !isEmpty && !bytes.HasPrefix(data, []byte("{")) {
		return nil, nil, errors.New(Key + " is not a mapping: write it as in `image: rayproject/ray:2.54.0`")
	}

	defaults := &Defaults{}
	unknown, err := kjson.UnmarshalStrict(data, defaults, kjson.DisallowUnknownFields)
	if err != nil {
		return nil, nil, yamlerror.Explain(text, err)
	}
	if err := defaults.check(); err != nil {
		return nil, nil, err
	}

	var warnings []string
	for _, field := range unknown {
		warnings = append(warnings, fmt.Sprintf("%v is ignored", field))
	}
	return defaults, warnings, nil
}
