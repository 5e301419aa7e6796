package validate

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Warnings go by what the head reports, once it has. Faults go by the spec alone, and spare a spec whose rayVersion
// claims enough, since KubeRay and earlier releases accept that.

var rayVersionPath = specPath.Child("rayVersion")

// runningVersion is what the head reports, if that is known.
func (c *checker) runningVersion() rayspec.Version {
	return cmp.Or(c.reportedVersion, rayspec.EffectiveVersion(c.spec))
}

// WarningsOn gives a cluster's warnings, now that its head has reported its version.
func WarningsOn(reported rayspec.Version, cluster *rayv1.RayCluster, cfg *config.Config) Findings {
	c := &checker{config: cfg, reportedVersion: reported}
	return c.checkCluster(cluster).Warnings
}

func (c *checker) statedVersion() rayspec.Version { return rayspec.Version(c.spec.RayVersion) }

func (c *checker) rayVersion() {
	c.versionsAgree()
	running := c.runningVersion()
	if running.Lacks(rayspec.Supported) {
		c.Warnings.add(rayVersionPath, "Ray %s is not supported: use %s or later", running, rayspec.Supported)
	}
	if rayspec.TokenAuth(c.spec) {
		c.tokenVersion()
	}

	storage := c.spec.GcsFaultToleranceOptions
	if storage != nil && storage.RedisUsername != nil && running.Lacks(rayspec.RedisUsername) {
		c.Warnings.add(storagePath.Child("redisUsername"),
			"is left out, so Ray %s signs in as Redis's default user: use Ray %s or later", running, rayspec.RedisUsername)
	}
	for _, group := range rayspec.Groups(c.spec) {
		c.oldAutoscaler(group)
		c.tokenByDefault(group)
	}
	c.haProxy()
}

func (c *checker) versionsAgree() {
	effective := rayspec.EffectiveVersion(c.spec)
	if effective.Contradicts(c.statedVersion()) {
		c.Warnings.add(rayVersionPath, "is %s, but the image has Ray %s, which the operator goes by: set it to %s",
			c.spec.RayVersion, effective, effective)
	}
	if running := c.runningVersion(); running.Contradicts(effective) {
		c.Warnings.add(rayVersionPath, "the head reports Ray %s, but the pods were built for %s: correct the version or the image",
			running, effective)
	}
	for _, group := range rayspec.Workers(c.spec) {
		if group.ImageVersion().Contradicts(effective) {
			c.Warnings.add(group.Path.Child("template", "spec", "containers").Index(0).Child("image"),
				"has Ray %s, which cannot join a cluster of Ray %s: use one version", group.ImageVersion(), effective)
		}
	}
}

// needsRay checks a field that is in use, and that an older Ray ignores.
func (c *checker) needsRay(path *field.Path, feature rayspec.Feature) {
	switch {
	case !rayspec.EffectiveVersion(c.spec).Has(feature) && !c.statedVersion().Has(feature):
		c.Faults.add(path, "needs Ray %s or later: use such an image and set spec.rayVersion, or remove this field", feature)
	case c.runningVersion().Lacks(feature):
		c.Warnings.add(path, "is ignored by Ray %s: use Ray %s or later, or remove this field", c.runningVersion(), feature)
	}
}

// tokenVersion keeps a cluster from starting open when it was promised a token.
func (c *checker) tokenVersion() {
	if rayspec.EffectiveVersion(c.spec).Has(rayspec.Tokens) {
		return
	}

	// What runs already must stay managed. KubeRay runs a cluster that has no mode without a token. A job or
	// a service may be running too, and the next cluster that it makes is refused by itself.
	running := c.cluster.Status.State == rayv1.ClusterReady
	wasAccepted := c.statedVersion().Has(rayspec.Tokens)
	takenOver := running && c.spec.AuthOptions.Mode == ""
	mayBeRunning := running || c.isEmbedded
	findings := &c.Faults
	if takenOver || (wasAccepted && mayBeRunning) {
		findings = &c.Warnings
	}
	findings.add(authPath, "a token needs Ray %s or later, and an older Ray would ignore it: "+
		"use such an image and set spec.rayVersion, or set the mode to disabled", rayspec.Tokens)
}

func (c *checker) rocksDBVersion(at *field.Path) {
	const keepsNothing = "Ray %s has no rocksdb backend, and would keep nothing: use redis, or Ray %s or later"
	running := c.runningVersion()
	switch {
	case rayspec.EffectiveVersion(c.spec).Lacks(rayspec.MayHaveRocksDB) && c.statedVersion().Lacks(rayspec.MayHaveRocksDB):
		c.Faults.add(at, keepsNothing, rayspec.EffectiveVersion(c.spec), rayspec.RocksDB)
	case running.Lacks(rayspec.RocksDB):
		c.Warnings.add(at, keepsNothing, running, rayspec.RocksDB)
	case !running.Known():
		c.Warnings.add(at, "Ray before %s ignores rocksdb and keeps nothing: set spec.rayVersion to have that checked",
			rayspec.RocksDB)
	}
}

func (c *checker) oldAutoscaler(group rayspec.Group) {
	if !rayspec.Autoscaling(c.spec) {
		return
	}
	running := c.runningVersion()

	// Jobs and services add the key to their clusters.
	if group.Params == nil && !c.isEmbedded && running.Lacks(rayspec.OptionalStartParams) {
		c.Warnings.add(group.Path.Child("rayStartParams"),
			"the autoscaler of Ray %s fails without this field: add it, even if it is empty", running)
	}

	cpus := group.RayContainer().Resources
	statedOnlyElsewhere := cpus.Limits.Cpu().IsZero() && group.Params["num-cpus"] == "" &&
		(!cpus.Requests.Cpu().IsZero() || group.Resources["CPU"] != "")
	if statedOnlyElsewhere && running.Lacks(rayspec.AutoscalerReadsRequests) {
		c.Warnings.add(group.Path,
			"the autoscaler of Ray %s may read only a CPU limit or rayStartParams.num-cpus: set one of them", running)
	}
}

// tokenByDefault finds the one kind of container in which the operator cannot turn the token off.
func (c *checker) tokenByDefault(group rayspec.Group) {
	ray := group.RayContainer()
	usesEntrypoint := group.KeepsCommand(c.cluster) && len(ray.Command) == 0 && !rayspec.IsStockImage(ray.Image)
	meansToRunOpen := !rayspec.TokenAuth(c.spec) && !rayspec.SetsUpAuth(ray)
	if usesEntrypoint && meansToRunOpen && c.runningVersion().Has(rayspec.TokenByDefault) {
		c.Warnings.add(envPath(group), "Ray %s does not start without a token, and the image's entrypoint starts it: "+
			"set %s here to disabled or token, or set spec.authOptions", c.runningVersion(), rayspec.EnvAuthMode)
	}
}

func (c *checker) haProxy() {
	head := rayspec.Head(c.spec)
	variable, _ := head.Env("RAY_SERVE_ENABLE_HA_PROXY")
	ofService := c.cluster.Labels[rayv1.LabelOriginKind] == rayv1.KindRayService
	if ofService && rayspec.Truthy(variable.Value) && !c.runningVersion().Lacks(rayspec.HAProxy) {
		c.Warnings.add(envPath(head), "with %s, kept-alive connections stay on a replaced cluster until it is deleted: "+
			"have clients retry, or limit the age of their connections", variable.Name)
	}
}
