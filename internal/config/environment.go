package config

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// Environment holds the settings that environment variables give.
type Environment struct {
	// OwnNamespace is the namespace of the operator's pod, or empty if POD_NAMESPACE is not set.
	OwnNamespace  string
	ClusterDomain string
	// IPv6 means that Kubernetes' first address family is IPv6, as the address of its own Service shows.
	IPv6           bool
	EnableWebhooks bool
	// WebhookConfiguration names the ValidatingWebhookConfiguration to make a certificate for.
	WebhookConfiguration  string
	InjectInitContainer   bool
	InjectProbes          bool
	HeadClusterIPService  bool
	DeterministicHeadName bool
	LoginShell            bool
	RandomPodDelete       bool
	RedisCleanup          bool
	IngressOnOpenShift    bool
	ClusterRecheck        time.Duration

	ZeroDowntime          bool
	DeleteFinishedRayJobs bool
	SubmitterGracePeriod  time.Duration
	JobStatusCheckTimeout time.Duration
}

// defaultPeriod is the default of every variable that is given in seconds.
const defaultPeriod = 5 * time.Minute

// readEnvironment takes a value that it cannot read to mean the default, as existing installs expect.
func readEnvironment(getenv func(string) string) Environment {
	onByDefault := func(name string) bool { return strings.ToLower(getenv(name)) != "false" }
	offByDefault := func(name string) bool { return strings.ToLower(getenv(name)) == "true" }
	secondsAtLeast := func(least int64, name string) time.Duration {
		value, err := strconv.ParseInt(getenv(name), 10, 32)
		if err != nil || value < least {
			return defaultPeriod
		}
		return time.Duration(value) * time.Second
	}

	return Environment{
		OwnNamespace:          getenv("POD_NAMESPACE"),
		ClusterDomain:         cmp.Or(getenv("CLUSTER_DOMAIN"), "cluster.local"),
		IPv6:                  strings.Contains(getenv("KUBERNETES_SERVICE_HOST"), ":"),
		EnableWebhooks:        getenv("ENABLE_WEBHOOKS") == "true",
		WebhookConfiguration:  getenv("WEBHOOK_CONFIGURATION"),
		InjectInitContainer:   onByDefault("ENABLE_INIT_CONTAINER_INJECTION"),
		InjectProbes:          onByDefault("ENABLE_PROBES_INJECTION"),
		HeadClusterIPService:  offByDefault("ENABLE_RAY_HEAD_CLUSTER_IP_SERVICE"),
		DeterministicHeadName: offByDefault("ENABLE_DETERMINISTIC_HEAD_POD_NAME"),
		LoginShell:            offByDefault("ENABLE_LOGIN_SHELL"),
		RandomPodDelete:       offByDefault("ENABLE_RANDOM_POD_DELETE"),
		RedisCleanup:          onByDefault("ENABLE_GCS_FT_REDIS_CLEANUP"),
		IngressOnOpenShift:    offByDefault("USE_INGRESS_ON_OPENSHIFT"),
		ClusterRecheck:        secondsAtLeast(1, "RAYCLUSTER_DEFAULT_REQUEUE_SECONDS_ENV"),
		ZeroDowntime:          onByDefault("ENABLE_ZERO_DOWNTIME"),
		DeleteFinishedRayJobs: offByDefault("DELETE_RAYJOB_CR_AFTER_JOB_FINISHES"),
		SubmitterGracePeriod:  secondsAtLeast(0, "RAYJOB_DEPLOYMENT_STATUS_TRANSITION_GRACE_PERIOD_SECONDS"),
		JobStatusCheckTimeout: secondsAtLeast(1, "RAYJOB_STATUS_CHECK_TIMEOUT_SECONDS"),
	}
}
