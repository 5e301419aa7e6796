package ray

import (
	"bufio"
	"context"
	"io"
	"runtime"
	"time"
)

const (
	// shortAnswer is how much of an answer is scanned without a place.
	shortAnswer = 256 << 10
	// The place goes to the next answer after a piece, or after a time, since hostile bytes are slower to scan.
	piece       = 128 << 10
	longestStay = time.Millisecond
)

// scanning has a place for each long answer that is being scanned. Half of the cores stay free for all other work.
var scanning = make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1))

// throttle lets the caller of Read go on with a long answer only while it has a place. It gives the place up before
// it waits for the head, so a slow head holds up no other.
type throttle struct {
	ctx  context.Context
	body io.Reader
	read int
	// pieces is nil until the answer is found to be long.
	pieces   *bufio.Reader
	hasPlace bool
	since    time.Time
}

func (t *throttle) Read(into []byte) (int, error) {
	if t.read < shortAnswer {
		count, err := t.body.Read(into)
		t.read += count
		return count, err
	}
	if t.pieces == nil {
		t.pieces = bufio.NewReaderSize(t.body, piece)
	}
	if t.pieces.Buffered() == 0 || time.Since(t.since) > longestStay {
		t.giveUpPlace()
	}

	count, err := t.pieces.Read(into)
	if t.hasPlace || count == 0 {
		return count, err
	}
	select {
	case scanning <- struct{}{}:
		t.hasPlace = true
		t.since = time.Now()
		return count, err
	case <-t.ctx.Done():
		return 0, t.ctx.Err()
	}
}

func (t *throttle) giveUpPlace() {
	if t.hasPlace {
		<-scanning
		t.hasPlace = false
	}
}
