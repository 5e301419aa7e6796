package owner

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	authenticationv1 "k8s.io/api/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// reviewer answers a SelfSubjectReview.
type reviewer struct {
	client.Writer
	name string
	err  error
}

func (r reviewer) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	object.(*authenticationv1.SelfSubjectReview).Status.UserInfo.Username = r.name
	return r.err
}

func TestStampReplacesTheNameInTheInput(t *testing.T) {
	input := map[string]string{rayv1.AnnotationOwner: "bob", "note": "kept"}
	job := &rayv1.RayJob{}
	job.Annotations = input

	Stamp(t.Context(), reviewer{name: "alice"}, job)

	assert.Equal(t, "alice", Of(job))
	assert.Equal(t, "kept", job.Annotations["note"])
	assert.Equal(t, "bob", input[rayv1.AnnotationOwner], "the caller's map may be shared")
}

func TestStampLeavesNoOwnerWhenTheReviewFails(t *testing.T) {
	for _, server := range []reviewer{{err: errors.New("forbidden")}, {name: ""}} {
		job := &rayv1.RayJob{}
		Set(job, "bob")

		Stamp(t.Context(), server, job)

		assert.Nil(t, job.Annotations)
	}
}
