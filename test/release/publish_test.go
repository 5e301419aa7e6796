package release

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const version = "1.2.3-rc.1"

// publisher has a registry, a signing key, and a dist/ with the real charts and with images of placeholder files.
type publisher struct {
	t     *testing.T
	image string
	dist  string
	keys  string
	env   []string

	crane  string
	cosign string
	helm   string
}

func newPublisher(t *testing.T) *publisher {
	if runtime.GOOS != "linux" {
		t.Skip("the release scripts need GNU tar")
	}
	t.Parallel()
	registry := startRegistry(t)
	p := &publisher{
		t:      t,
		image:  registry.host + "/team/heliostat",
		dist:   t.TempDir(),
		keys:   t.TempDir(),
		crane:  tool(t, "publish", "crane"),
		cosign: tool(t, "publish", "cosign"),
		helm:   tool(t, "helm", "helm"),
	}

	outside := refuseOutsideRequests(t)
	p.env = append(os.Environ(),
		"VERSION="+version, "IMAGE="+p.image, "COSIGN_PASSWORD=",
		"DOCKER_CONFIG="+t.TempDir(), "HELM_CONFIG_HOME="+t.TempDir(), "TUF_ROOT="+t.TempDir(),
		"HTTPS_PROXY="+outside, "HTTP_PROXY="+outside, "NO_PROXY=127.0.0.1",
	)

	login := p.command(p.crane, "auth", "login", registry.host, "--username=test", "--password-stdin")
	login.Stdin = strings.NewReader(registry.password)
	require.NoError(t, login.Run())

	p.must(p.cosign, "generate-key-pair", "--output-key-prefix", p.keys+"/cosign")
	writeFile(t, p.keys+"/root.json", `{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`)
	p.fillDist()
	return p
}

// refuseOutsideRequests gives the URL of a proxy that fails the test, so that nothing reaches Sigstore.
func refuseOutsideRequests(t *testing.T) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("a tool asked for %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func (p *publisher) fillDist() {
	for _, arch := range []string{"amd64", "arm64"} {
		binaries := p.t.TempDir()
		for _, name := range []string{"operator", "apiserver", "recorder"} {
			writeFile(p.t, filepath.Join(binaries, name), name+" for "+arch)
		}
		file := filepath.Join(p.dist, "heliostat-image_"+version+"_"+arch+".tar")
		p.must("env", "GOARCH="+arch, "../../hack/image.sh", binaries, file, p.image+":"+version)
	}
	for _, chart := range filesMatching(p.t, "../../charts/*") {
		p.must(p.helm, "package", chart, "--version", version, "--destination", p.dist)
	}
	p.must("env", "--chdir", p.dist, "sh", "-c", `sums=$(sha256sum *) && echo "$sums" >checksums.txt`)
}

func (p *publisher) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(p.t.Context(), program, args...)
	command.Env = p.env
	return command
}

func (p *publisher) run(program string, args ...string) (string, error) {
	out, err := p.command(program, args...).CombinedOutput()
	return string(out), err
}

func (p *publisher) must(program string, args ...string) string {
	p.t.Helper()
	out, err := p.run(program, args...)
	require.NoError(p.t, err, out)
	return out
}

func (p *publisher) publish() (string, error) {
	return p.run("../../hack/publish.sh", p.dist,
		"--key", p.keys+"/cosign.key", "--use-signing-config=false", "--tlog-upload=false")
}

// verify runs `cosign verify` or `cosign verify-blob` with the public key.
func (p *publisher) verify(args ...string) (string, error) {
	offline := []string{"--key", p.keys + "/cosign.pub", "--trusted-root", p.keys + "/root.json", "--insecure-ignore-tlog"}
	return p.run(p.cosign, append(args, offline...)...)
}

func (p *publisher) assertVerifies(args ...string) {
	p.t.Helper()
	out, err := p.verify(args...)
	assert.NoError(p.t, err, out)
}

func TestPublishPushesAndSignsEverything(t *testing.T) {
	p := newPublisher(t)
	out, err := p.publish()
	require.NoError(t, err, out)

	var index struct {
		Manifests []struct {
			Digest   string
			Platform struct{ OS, Architecture string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(p.must(p.crane, "manifest", p.image+":"+version)), &index))
	var platforms []string
	for _, manifest := range index.Manifests {
		platforms = append(platforms, manifest.Platform.OS+"/"+manifest.Platform.Architecture)
		p.assertVerifies("verify", p.image+"@"+manifest.Digest)
	}
	assert.Equal(t, []string{"linux/amd64", "linux/arm64"}, platforms)
	p.assertVerifies("verify", p.image+":"+version)

	for _, chart := range filesMatching(t, "../../charts/*") {
		name := filepath.Base(chart)
		repository := p.image + "/charts/" + name
		assert.Contains(t, p.must(p.helm, "show", "chart", "oci://"+repository, "--version", version, "--plain-http"), "name: "+name)
		p.assertVerifies("verify", repository+":"+version)
	}

	checksums := filepath.Join(p.dist, "checksums.txt")
	verifyChecksums := []string{"verify-blob", checksums, "--bundle", checksums + ".sigstore.json"}
	p.assertVerifies(verifyChecksums...)

	t.Log("a second run, as after a failure, leaves the image as it is")
	digest := p.must(p.crane, "digest", p.image+":"+version)
	out, err = p.publish()
	require.NoError(t, err, out)
	assert.Equal(t, digest, p.must(p.crane, "digest", p.image+":"+version))

	t.Log("what was changed afterwards does not verify")
	p.must(p.crane, "mutate", p.image+"@"+index.Manifests[0].Digest, "--user=0", "--tag", p.image+":"+version)
	out, err = p.verify("verify", p.image+":"+version)
	assert.Error(t, err)
	assert.Contains(t, out, "no signatures found")

	writeFile(t, checksums, "changed")
	out, err = p.verify(verifyChecksums...)
	assert.Error(t, err)
	assert.Contains(t, out, "failed to verify signature")
}

func TestPublishPushesNothingFromTheWrongDist(t *testing.T) {
	p := newPublisher(t)
	registry, _, _ := strings.Cut(p.image, "/")

	p.env = append(p.env, "IMAGE="+registry+"/other")
	out, err := p.publish()
	assert.Error(t, err)
	assert.Contains(t, out, "has no amd64 image named "+registry+"/other:"+version)

	p.env = append(p.env, "IMAGE="+p.image)
	writeFile(t, filepath.Join(p.dist, "ray-team-"+version+".tgz"), "changed")
	out, err = p.publish()
	assert.Error(t, err)
	assert.Contains(t, out, "ray-team-"+version+".tgz: FAILED")

	assert.Empty(t, p.must(p.crane, "catalog", registry))
}
