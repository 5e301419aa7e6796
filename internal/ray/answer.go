package ray

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/jsonstream"
)

// Users' code runs on the head, so any answer may be hostile. Each is read as a stream, and little of it is kept.
const (
	maxAnswer = 4 << 20
	// maxLongAnswer is for the answers that describe every Serve replica, or every job there has been.
	maxLongAnswer = 32 << 20
	// freeToKeep is how much may be kept of an answer without waiting for a turn.
	freeToKeep = 128 << 10
)

// errEnough ends the reading of an answer whose rest does not matter.
var errEnough = errors.New("enough of the answer has been read")

// answer is the JSON body of an answer whose status is 200.
type answer struct {
	*jsonstream.Reader
	// ctx ends with the call.
	ctx  context.Context
	body *throttle
	kept int
	// endTurn is nil until the answer has a turn.
	endTurn func()
}

// keep counts bytes that are held while the answer is read. It waits for a turn once they are many.
func (a *answer) keep(bytes int) error {
	a.kept += bytes
	if a.kept <= freeToKeep || a.endTurn != nil {
		return nil
	}
	a.body.giveUpPlace()
	end, err := largeAnswers.take(a.ctx)
	a.endTurn = end
	return err
}

// asJSON makes a reader for an answer of at most so many bytes.
func asJSON(maxBytes int, read func(*answer) error) reader {
	return func(ctx context.Context, body io.Reader) error {
		throttled := &throttle{ctx: ctx, body: body}
		a := &answer{Reader: jsonstream.NewReader(throttled, maxBytes), ctx: ctx, body: throttled}
		err := read(a)
		throttled.giveUpPlace()
		if a.endTurn != nil {
			a.endTurn()
		}

		if _, pastLimit := errors.AsType[jsonstream.LimitError](err); pastLimit {
			return fmt.Errorf("the dashboard's answer is past the operator's limit: %w", err)
		}
		if err == nil || errors.Is(err, errEnough) {
			return a.Misfit()
		}
		return err
	}
}

// fields reads some members of a short answer.
func fields(wanted jsonstream.Fields) reader {
	return asJSON(maxAnswer, func(a *answer) error { return a.Fields(wanted) })
}

// stateResult says where the members of an answer of the state API go.
func stateResult(succeeded *bool, result jsonstream.Fields) jsonstream.Fields {
	return jsonstream.Fields{"result": succeeded, "data": jsonstream.Fields{"result": result}}
}

func ignoreBody(context.Context, io.Reader) error { return nil }

// readError keeps both ends of a traceback: a verdict on a config is at its start, and an exception at its end.
func readError(response *http.Response) error {
	text := &clip.Ends{Start: 16 << 10, End: 16 << 10}
	_, _ = io.Copy(text, io.LimitReader(response.Body, maxAnswer)) // the status says enough without the rest
	return &statusError{code: response.StatusCode, body: text.String()}
}
