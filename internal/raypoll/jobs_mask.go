package raypoll

import "strings"

// withheld stands in for Ray's text about a job whose secret values are no longer known.
const withheld = "[not kept: the Secret in spec.envSecret is gone, so its values cannot be masked]"

// masked is the report without the values of the job's env Secret. Every text that comes from Ray must be listed here.
func (r JobReport) masked(order JobOrder) JobReport {
	if r.mask == nil && order.EnvSecret == "" {
		return r
	}

	r.Log = r.hideInLog(r.Log)
	r.EarlierLog = r.hide(r.EarlierLog)
	r.Rejection = r.hide(r.Rejection)
	if r.mask != nil { // without a mask, nothing was sent that a failure could quote
		r.Failure = r.hide(r.Failure)
	}
	if r.Job != nil {
		r.Job = new(*r.Job)
		r.Job.Message = r.hide(r.Job.Message)
	}
	return r
}

// hideInLog hides a log apart from the note after it, since the mask finds part of a value only at an end of a text.
func (r JobReport) hideInLog(log string) string {
	read, why, brokeOff := strings.Cut(log, logBrokeOff)
	if !brokeOff || r.mask == nil {
		return r.hide(log)
	}
	return r.hide(read) + logBrokeOff + r.hide(why)
}

func (r JobReport) hide(text string) string {
	if text == "" {
		return ""
	}
	if r.mask == nil {
		return withheld
	}
	return r.mask.Hide(text)
}
