package plugin

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDeployKeepsAnIndexsPasswordOutOfTheService(t *testing.T) {
	p := newServeProject(t)
	p.write("a.txt", "--index-url https://me:hunter2@pypi.example/simple\ntool")
	p.write("b.txt", "--index-url https://me:sesame@pypi.example/simple\ntool")
	p.write("serve.yaml", `applications: [{name: a, import_path: "main:app", runtime_env: {pip: a.txt}}]`)
	const addB = `main:app --app-name=b --route-prefix=/b --runtime-env-json={"pip":"b.txt"}`

	p.deploy("serve.yaml")
	p.deploy(addB)

	config := p.service().Spec.ServeConfigV2
	assert.NotContains(t, config, "hunter2")
	assert.NotContains(t, config, "sesame")
	variables := p.hiddenVariables()
	assert.ElementsMatch(t, []string{"me:hunter2", "me:sesame"}, slices.Collect(maps.Values(variables)))
	for name := range variables {
		assert.Contains(t, config, "https://${"+name+"}@pypi.example/simple")
	}
	assert.Equal(t, "rayservice/s unchanged\n", p.deploy(addB))
	assert.Equal(t, "rayservice/s unchanged\n", p.deploy("main:app --app-name=b"))
}

func TestDeployWarnsOfACredentialThatItCannotHide(t *testing.T) {
	p := newServeProject(t)

	result := runWith(t, p.api, "", "serve deploy s main:app --no-wait --working-dir=https://files.example/a.zip?signature=sesame")

	require.NoError(t, result.err)
	assert.Contains(t, result.said, "Warning: a URL in the runtime environment's working_dir may hold a credential")
	assert.NotContains(t, result.said, "sesame")
}

func TestALaterDeploySaysThatTheVariablesAreKept(t *testing.T) {
	p := newServeProject(t)
	p.write(".env", "TOKEN=sesame")
	const deploy = "serve deploy s main:app --no-wait"

	assert.Contains(t, runWith(t, p.api, "", deploy).said, "pass the variables with --env-file .env")
	p.deploy("main:app --env-file=.env")

	said := runWith(t, p.api, "", deploy).said
	assert.Contains(t, said, "The service keeps the variables of earlier deploys")
	assert.NotContains(t, said, "pass the variables")
}
