package doctor

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/podstate"
)

const redisAddressVariable = "RAY_REDIS_ADDRESS"

// userInfo matches a password that someone has written into an address.
var userInfo = regexp.MustCompile(`[^/\s]*@`)

// redisFailures has the ways in which a head says that it cannot use its Redis. Ray's lines quote no password.
var redisFailures = []struct {
	line          *regexp.Regexp
	problem, cure string
}{
	{
		line:    regexp.MustCompile(`WRONGPASS|NOAUTH|AuthenticateRedis|invalid password`),
		problem: "Redis does not accept its user name and password",
		cure: "Correct redisUsername and redisPassword in gcsFaultToleranceOptions. If they come from a Secret, " +
			"ask its owner to check it. " + thenApply,
	},
	{
		line:    regexp.MustCompile(`resolve: Host not found|Failed to resolve DNS`),
		problem: "that name does not resolve",
		cure: "Correct redisAddress in gcsFaultToleranceOptions. `kubectl get services` lists the names in this " +
			"namespace, and one in another is NAME.NAMESPACE. " + thenApply,
	},
	{
		line:    regexp.MustCompile(`Could not establish connection to Redis|Failed to connect to Redis`),
		problem: "the connection is refused, or gets no answer",
		cure: "Check the port in gcsFaultToleranceOptions.redisAddress. If it is right, ask whoever runs Redis " +
			"whether it is up, and whether a NetworkPolicy shuts the head out. The head tries again by itself.",
	},
}

// whyNoRedis reads the lines of a head that has crashed, or is still trying. It is nil if they do not blame Redis.
func whyNoRedis(pod *corev1.Pod, lines []string) *Finding {
	env := podstate.RayContainer(pod).Env
	address := find(env, func(variable corev1.EnvVar) bool { return variable.Name == redisAddressVariable })
	if address == nil || !podstate.IsHead(pod) {
		return nil
	}
	redis := "its Redis"
	if address.Value != "" {
		redis += " at " + userInfo.ReplaceAllString(address.Value, "")
	}

	for _, line := range slices.Backward(lines) {
		for _, way := range redisFailures {
			if way.line.MatchString(line) {
				return &Finding{
					Cause:   RedisUnreachable,
					Problem: "The head " + pod.Name + " cannot use " + redis + ": " + way.problem + ".",
					Log:     []string{userInfo.ReplaceAllString(line, "")},
					Cure:    way.cure,
				}
			}
		}
	}
	return nil
}
