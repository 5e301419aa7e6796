package rayspec

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/boundedyaml"
	"github.com/heliostat/heliostat/internal/config"
)

// ServiceUpgrade is the strategy that a service runs under, given the operator's settings.
func ServiceUpgrade(spec *rayv1.RayServiceSpec, cfg *config.Config) rayv1.RayServiceUpgradeType {
	if spec.UpgradeStrategy == nil || spec.UpgradeStrategy.Type == nil {
		if cfg.ZeroDowntime {
			return rayv1.ServiceUpgradeNewCluster
		}
		return rayv1.ServiceUpgradeNone
	}

	chosen := *spec.UpgradeStrategy.Type
	if chosen == rayv1.ServiceUpgradeIncremental && !cfg.Gates.Enabled(config.GateIncrementalUpgrade) {
		return rayv1.ServiceUpgradeNone
	}
	return chosen
}

var yamlLine = regexp.MustCompile(`^yaml: (line \d+)`)

// ServeConfig is serveConfigV2 as JSON, or empty if it is blank.
// Its error follows the field's name in a fault, and never quotes the text, which may hold secrets.
func ServeConfig(spec *rayv1.RayServiceSpec) (string, error) {
	if strings.TrimSpace(spec.ServeConfigV2) == "" {
		return "", nil
	}
	text, err := boundedyaml.ToJSON(spec.ServeConfigV2)
	if errors.Is(err, boundedyaml.ErrTooLarge) {
		return "", err
	}
	if err != nil {
		if line := yamlLine.FindStringSubmatch(err.Error()); line != nil {
			return "", fmt.Errorf("is not valid YAML, at or near its %s", line[1])
		}
		return "", errors.New("is not valid YAML")
	}
	if text[0] != '{' {
		return "", errors.New("is not a YAML mapping")
	}
	return text, nil
}

// WithCapacity sets target_capacity in a Serve config, if there are both.
func WithCapacity(serveConfig string, percent *int32) string {
	if percent == nil {
		return serveConfig
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(serveConfig), &fields); err != nil || fields == nil {
		return serveConfig
	}

	fields["target_capacity"] = json.RawMessage(strconv.Itoa(int(*percent)))
	text, _ := json.Marshal(fields) // every part was JSON
	return string(text)
}

// Serve's values of proxy_location.
const (
	ProxyEveryNode = "EveryNode"
	ProxyHeadOnly  = "HeadOnly"
	ProxyDisabled  = "Disabled"
)

// ProxyLocation is where a Serve config puts the proxies.
func ProxyLocation(serveConfig string) string {
	var fields struct {
		Location string `json:"proxy_location"`
	}
	if err := json.Unmarshal([]byte(serveConfig), &fields); err != nil || ProxiesOnWorkers(fields.Location) {
		return ProxyEveryNode
	}
	return fields.Location
}

// ProxiesOnWorkers reports whether workers take requests under a proxy_location.
func ProxiesOnWorkers(location string) bool {
	return location != ProxyHeadOnly && location != ProxyDisabled
}

// InitializingTimeout reads the annotation of that name. It is zero without one.
func InitializingTimeout(service *rayv1.RayService) (timeout time.Duration, valid bool) {
	text := service.Annotations[rayv1.AnnotationInitializingTimeout]
	if text == "" {
		return 0, true
	}
	if _, err := strconv.Atoi(text); err == nil {
		text += "s" // a bare number is seconds
	}
	timeout, err := time.ParseDuration(text)
	return timeout, err == nil && timeout > 0
}
