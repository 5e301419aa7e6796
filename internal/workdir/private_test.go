package workdir

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnvFilesAreLeftOutUnlessAskedFor(t *testing.T) {
	secret := []string{".env", ".env.local", "deep/er/.ENV", "keys.txt", "prod.env", "src/.env"}
	shared := []string{".env.example", "sample.env", "env.py", "lib/.env/bin/python", "public.env", "src/a/.env.ci"}
	root := checkout(t, slices.Concat(secret, shared, []string{"flags.yaml"}), 0o022, time.Now())
	require.NoError(t, os.WriteFile(filepath.Join(root, ".rayignore"), []byte("!src/\r\n!public.env\r\n!.env.ci"), 0o600))
	options := Options{
		Secret:   []string{filepath.Join(root, "keys.txt")},
		Unneeded: []string{filepath.Join(root, "flags.yaml")},
	}

	packed, err := options.Pack(root, AsWorkingDir)

	require.NoError(t, err)
	assert.Equal(t, secret, packed.LeftOut)
	var names []string
	for _, entry := range packed.Largest(100) {
		names = append(names, entry.Name)
	}
	assert.ElementsMatch(t, append(shared, ".rayignore"), names)

	module, err := options.Pack(root, AsModule)
	require.NoError(t, err)
	assert.Equal(t, secret, module.LeftOut)
}
