package validate

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// storedCode checks what a job takes from its namespace's Secrets.
func (c jobChecker) storedCode() {
	if rayspec.StoredCode(c.job) == "" {
		return
	}
	if rayspec.SubmissionMode(c.job) == rayv1.SidecarMode {
		c.fault("submissionMode", "SidecarMode submits the job before the operator can hand its stored code to Ray: "+
			"use HTTPMode or K8sJobMode")
	}
}

func (c jobChecker) envSecret() {
	if c.job.EnvSecret == "" {
		return
	}
	if !isDNSSubdomain(c.job.EnvSecret) {
		c.fault("envSecret", "is not the name of a Secret: use only a-z, 0-9, '-' and '.'")
	}
	if rayspec.SubmissionMode(c.job) != rayv1.HTTPMode {
		c.fault("envSecret", "is read only by the operator, as it submits the job: set submissionMode to HTTPMode, "+
			"or give the pods the Secret with envFrom")
	}
}

func (c jobChecker) stopOfJob() {
	if c.job.Stop && handedToMultiKueue(c.job.ManagedBy) {
		c.Warnings.add(c.path.Child("stop"), "does not reach the copy that MultiKueue runs: delete the job instead")
	}
}

func (c jobChecker) stopOfTemplate() {
	if c.job.Stop {
		c.fault("stop", "would stop every run before it starts: remove it, and set spec.suspend to pause the schedule")
	}
}
