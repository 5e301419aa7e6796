package codestore

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
)

// MaxEnvSize bounds the names and values of one env Secret together.
const MaxEnvSize = 256 << 10

// NewEnvName is random, since a digest would let whoever sees the name guess the values.
func NewEnvName() string { return envPrefix + rand.String(envSuffixLength) }

// PutEnv stores environment variables under a name from NewEnvName. An object can so be built and checked first.
func (s Store) PutEnv(ctx context.Context, name string, variables map[string]string) error {
	if err := CheckEnv(variables); err != nil {
		return err
	}

	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name, Labels: map[string]string{Label: "env"}},
		Type:       envType,
		Immutable:  new(true),
		Data:       map[string][]byte{},
	}
	for variable, value := range variables {
		secret.Data[variable] = []byte(value)
	}
	if err := s.Writer.Create(ctx, secret); err != nil {
		return fmt.Errorf("storing the environment variables: %w", err)
	}
	return nil
}

// CheckEnv says why variables cannot be stored. It quotes no name, since a malformed one may be part of a value.
func CheckEnv(variables map[string]string) error {
	size := 0
	for variable, value := range variables {
		if len(validation.IsConfigMapKey(variable)) > 0 {
			return errBadVariable
		}
		size += len(variable) + len(value)
	}
	if size > MaxEnvSize {
		return fmt.Errorf("the environment variables take more than %d KiB: pass large values as files", MaxEnvSize>>10)
	}
	return nil
}

var errBadVariable = errors.New("an environment variable's name is not valid: use only letters, digits, '_', '-' and '.'")

// Env reads what PutEnv stored. Its errors can be ErrMissing or ErrDamaged.
func (s Store) Env(ctx context.Context, name string) (map[string]string, error) {
	secret, err := s.readSecret(ctx, name, envType)
	if err != nil {
		return nil, err
	}

	variables := make(map[string]string, len(secret.Data))
	for variable, value := range secret.Data {
		variables[variable] = string(value)
	}
	return variables, nil
}
