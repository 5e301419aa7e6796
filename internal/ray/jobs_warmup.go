package ray

import "context"

// warmUpRequest is a job that Ray cannot accept, since a label's key must not be empty.
const warmUpRequest = `{"entrypoint": "true", "submission_id": "heliostat-warm-up", "entrypoint_label_selector": {"": ""}}`

// WarmUpJobs takes out of the first job's way what Ray leaves until then: its job agent connects to the cluster, which
// starts the first worker processes. The agent does that before it checks a job, and so for one that it then refuses.
// No job, driver or event is recorded. If the call fails, the first job is only a little slower.
func (c Client) WarmUpJobs(ctx context.Context) { _ = c.post(ctx, jobsPath, warmUpRequest) }
