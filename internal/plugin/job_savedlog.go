package plugin

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

// savedTail is the end of an attempt's log, as the operator saved it.
type savedTail struct {
	text string
	// cluster tells which attempt it is of.
	cluster string
	// lacksEnd is set if the operator could not read the log after the job's end.
	lacksEnd bool
}

// savedTailOf is nil if the job has no saved result.
func (a *app) savedTailOf(ctx context.Context, job *rayv1.RayJob) (*savedTail, error) {
	result := &corev1.ConfigMap{}
	key := client.ObjectKey{Namespace: job.Namespace, Name: desired.ResultName(job.Name)}
	if err := a.client.Get(ctx, key, result); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	// That of an earlier job of the same name may not have been collected yet.
	if !metav1.IsControlledBy(result, job) {
		return nil, nil
	}

	text, cutShort := strings.CutSuffix(result.Data[desired.ResultLogKey], desired.ResultLogCutShort)
	text, lost := strings.CutSuffix(text, desired.ResultLogLost)
	return &savedTail{text: text, cluster: result.Data[desired.ResultClusterKey], lacksEnd: cutShort || lost}, nil
}
