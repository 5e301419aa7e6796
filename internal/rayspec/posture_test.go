package rayspec

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestPostureAsPodsRecordIt(t *testing.T) {
	const recorded = `{"tls":"BuiltIn","tokenSecret":"c","address":"RegisterAsNodeAddress","headService":"c-head-svc"}`
	posture := Posture{
		TLS:         rayv1.TLSProviderBuiltIn,
		TokenSecret: "c",
		Address:     rayv1.PodFQDNRegister,
		HeadService: "c-head-svc",
	}
	assert.Equal(t, recorded, posture.String())
	assert.Equal(t, "{}", Posture{}.String())

	parsed, ok := ParsePosture(recorded)
	assert.True(t, ok)
	assert.Equal(t, posture, parsed)
	_, ok = ParsePosture("")
	assert.False(t, ok)
}

func TestWantsTLS(t *testing.T) {
	const required, optional = true, false
	assert.False(t, WantsTLS(parseSpec(t, `{}`), optional))
	assert.True(t, WantsTLS(parseSpec(t, `tlsOptions: {enabled: true}`), optional))
	assert.True(t, WantsTLS(parseSpec(t, `tlsOptions: {enabled: false}`), required))
	assert.True(t, WantsTLS(parseSpec(t, headEnv(EnvUseTLS, "0")), required))
	assert.False(t, WantsTLS(parseSpec(t, headEnv(EnvUseTLS, "1")), required), "the user's own set-up will do")
}

func TestCertificateLifetime(t *testing.T) {
	const year = "8760h0m0s"
	for duration, want := range map[string]string{
		"null":   year,
		"119s":   year,
		"2m":     "2m0s",
		"43800h": "43800h0m0s",
		"43801h": year,
	} {
		spec := parseSpec(t, "tlsOptions: {duration: "+duration+"}")
		assert.Equal(t, want, CertificateLifetime(spec).String(), duration)
	}
}

func TestTokenAuth(t *testing.T) {
	assert.False(t, TokenAuth(parseSpec(t, `{}`)))
	assert.True(t, TokenAuth(parseSpec(t, `authOptions: {}`)))
	assert.False(t, TokenAuth(parseSpec(t, `authOptions: {mode: disabled}`)))
}

func TestAddressMode(t *testing.T) {
	const withTLS, withoutTLS = true, false
	assert.Empty(t, AddressMode(parseSpec(t, `{}`), withoutTLS))
	assert.Equal(t, rayv1.PodFQDNRegister, AddressMode(parseSpec(t, `{}`), withTLS))
	assert.Equal(t, rayv1.PodFQDNDNSOnly, AddressMode(parseSpec(t, `podFQDN: {}`), withTLS))
	assert.Empty(t, AddressMode(parseSpec(t, `enableInTreeAutoscaling: true`), withTLS), "autoscaler v1 needs IPs")
}
