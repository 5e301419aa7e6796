package codestore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// digest is that of "abc". These names are stored in users' objects, so they may never change.
const digest = "ba7816bf8f01cfea414140de5dae2223b00361a3"

func TestStoredNames(t *testing.T) {
	assert.Equal(t, digest, Digest([]byte("abc")))
	assert.Equal(t, "gcs://heliostat_"+digest+".zip", ZipRef(digest).URI())
	assert.Equal(t, "ray-code-"+digest+"-3", nameOfChunk(digest, 3))
	assert.Equal(t, digest, KeyOf(nameOfChunk(digest, 3)))
	assert.Empty(t, KeyOf("ray-code-mine"))

	env := NewEnvName()
	assert.Equal(t, env, KeyOf(env))
	assert.Empty(t, KeyOf(env+"-copy"))
}

func TestWheelKeepsANameThatPipReads(t *testing.T) {
	for _, name := range []string{"tool-1.0+cpu-py3-none-any.whl", "tool-1.0+cpu-7-py3-none-any.whl"} {
		ref, err := WheelRef(digest, name)
		require.NoError(t, err)
		assert.Equal(t, "tool-1.0+cpu-0heliostat_"+digest+"-py3-none-any.whl", ref.Name)
	}
	for _, name := range []string{"tool.whl", "my tool-1.0-py3-none-any.whl"} {
		_, err := WheelRef(digest, name)
		assert.ErrorContains(t, err, "is not named as a wheel")
	}
}

func TestNamesAreFoundInText(t *testing.T) {
	zip := ZipRef(digest)
	env := NewEnvName()
	text := `{"working_dir": "` + zip.URI() + `", "py_modules": [` + zip.URI() + `, gcs://_ray_pkg_1.zip]} ` + env

	assert.Equal(t, []Ref{zip}, RefsIn(text))
	assert.Equal(t, []string{digest, env}, KeysIn(text))
	assert.Empty(t, RefsIn("s3://bucket/"+zip.Name))
}
