package config

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// Environment holds the settings that environment variables give.
type Environment struct {
	// OwnNamespace is that of the operator's pod, if it is told.
	OwnNamespace   string
	ClusterDomain  string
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

// readEnvironment takes a value that it cannot read to mean the default, as existing installs expect.
func readEnvironment(getenv func(string) string) Environment {
	boolean := func(name string, fallback bool) bool {
		if value := strings.ToLower(getenv(name)); value == "true" || value == "false" {
			return value == "true"
		}
		return fallback
	}
	seconds := func(name string, least int64) time.Duration {
		value, err := strconv.ParseInt(getenv(name), 10, 32)
		if err != nil || value < least {
			value = 300
		}
		return time.Duration(value) * time.Second
	}
	return Environment{
		OwnNamespace:          getenv("POD_NAMESPACE"),
		ClusterDomain:         cmp.Or(getenv("CLUSTER_DOMAIN"), "cluster.local"),
		EnableWebhooks:        getenv("ENABLE_WEBHOOKS") == "true",
		WebhookConfiguration:  getenv("WEBHOOK_CONFIGURATION"),
		InjectInitContainer:   boolean("ENABLE_INIT_CONTAINER_INJECTION", true),
		InjectProbes:          boolean("ENABLE_PROBES_INJECTION", true),
		HeadClusterIPService:  boolean("ENABLE_RAY_HEAD_CLUSTER_IP_SERVICE", false),
		DeterministicHeadName: boolean("ENABLE_DETERMINISTIC_HEAD_POD_NAME", false),
		LoginShell:            boolean("ENABLE_LOGIN_SHELL", false),
		RandomPodDelete:       boolean("ENABLE_RANDOM_POD_DELETE", false),
		RedisCleanup:          boolean("ENABLE_GCS_FT_REDIS_CLEANUP", true),
		IngressOnOpenShift:    boolean("USE_INGRESS_ON_OPENSHIFT", false),
		ClusterRecheck:        seconds("RAYCLUSTER_DEFAULT_REQUEUE_SECONDS_ENV", 1),
		ZeroDowntime:          boolean("ENABLE_ZERO_DOWNTIME", true),
		DeleteFinishedRayJobs: boolean("DELETE_RAYJOB_CR_AFTER_JOB_FINISHES", false),
		SubmitterGracePeriod:  seconds("RAYJOB_DEPLOYMENT_STATUS_TRANSITION_GRACE_PERIOD_SECONDS", 0),
		JobStatusCheckTimeout: seconds("RAYJOB_STATUS_CHECK_TIMEOUT_SECONDS", 1),
	}
}
