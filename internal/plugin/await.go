package plugin

import (
	"context"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/manifest"
)

const (
	pollInterval = 500 * time.Millisecond
	// pollAtOnce makes a poll try before its first interval has passed.
	pollAtOnce = true
	// operatorPatience is how long an object may have no status before the user is told.
	operatorPatience = 10 * time.Second
)

// progress is how far an awaited object has come.
type progress struct {
	done bool
	// why is what the object is waiting for.
	why metav1.Condition
}

// await reads into an object again and again until it is done, and says what it is waiting for. A timeout of 0 is none.
func (a *app) await(ctx context.Context, object client.Object, timeout time.Duration, assess func() progress) error {
	began := time.Now()
	var reasonSaid string

	return wait.PollUntilContextCancel(ctx, pollInterval, pollAtOnce, func(ctx context.Context) (bool, error) {
		err := a.refresh(ctx, object)
		if apierrors.IsNotFound(err) {
			return false, err
		}

		var now progress
		if err != nil {
			now.why = metav1.Condition{Reason: "Unreachable", Message: err.Error()}
		} else {
			now = assess()
		}
		if now.done {
			return true, nil
		}

		why := now.why
		if why.Reason == "" && time.Since(began) > operatorPatience {
			why = metav1.Condition{Reason: doctor.NoOperator, Message: "no operator has looked at " + targetOf(object).String()}
		}
		if why.Message != "" && why.Reason != reasonSaid {
			a.say("Waiting: %s", why.Message)
			reasonSaid = why.Reason
		}

		if timeout > 0 && time.Since(began) > timeout {
			diagnose := a.suggestDoctor(object.GetNamespace(), targetOf(object))
			return false, fmt.Errorf("%s is not ready after %s: see `%s`", targetOf(object), timeout, diagnose)
		}
		return false, nil
	})
}

// refresh overwrites an object whole. Reading straight into it would keep fields that have since been removed.
func (a *app) refresh(ctx context.Context, object client.Object) error {
	fresh := manifest.New(apply.KindOf(object))
	if err := a.client.Get(ctx, client.ObjectKeyFromObject(object), fresh); err != nil {
		return err
	}
	reflect.ValueOf(object).Elem().Set(reflect.ValueOf(fresh).Elem())
	return nil
}
