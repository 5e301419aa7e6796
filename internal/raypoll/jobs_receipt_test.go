package raypoll

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// followToItsEnd gives an order with a receipt, whose job has just been seen to end.
func followToItsEnd(t *testing.T, poller *Jobs, head *testHead) JobOrder {
	order := submitOrder()
	order.Receipt = "receipt.zip"
	poller.Follow(key, order)
	pass(2 * time.Second)
	assert.Zero(t, head.count("GET /api/packages/gcs/receipt.zip"))

	head.jobs.Exit("j", 0)
	pass(eagerInterval)
	require.True(t, poller.Latest(key, order).Ended(), "the verdict does not wait for the receipt")
	require.False(t, poller.Latest(key, order).ReceiptSettled)
	return order
}

func TestAReceiptIsSeenAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		order := followToItsEnd(t, poller, head)

		head.wakes.Store(0)
		head.jobs.StorePackage(order.Receipt, []byte("printed"))
		pass(shortestReceiptPause)
		assert.True(t, poller.Latest(key, order).ReceiptSettled)
		assert.EqualValues(t, 1, head.wakes.Load())
	})
}

func TestTheWaitForAReceiptEndsThroughAHangAndANewOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		order := followToItsEnd(t, poller, head)
		head.answerWith(http.HandlerFunc(hang))

		pass(receiptPatience - time.Second)
		order.Submit = ""
		poller.Follow(key, order)
		pass(0)
		assert.False(t, poller.Latest(key, order).ReceiptSettled)
		pass(time.Second)
		assert.True(t, poller.Latest(key, order).ReceiptSettled)
	})
}

func TestASubmissionThatRayKeepsFailingIsRejected(t *testing.T) {
	const byAgent = "Traceback\nRuntimeError: Request failed with status code 400: Traceback\nValueError: bad label\n."
	for name, test := range map[string]struct {
		answer        string
		patience      time.Duration
		atOnce, later string
	}{
		"by the agent":   {byAgent, 0, "400: ValueError: bad label", "400: ValueError: bad label"},
		"after a while":  {"Traceback\nno agent", time.Minute, "", "500: no agent"},
		"never":          {"Traceback\nno agent", 0, "", ""},
		"not by a proxy": {"upstream is down", time.Minute, "", ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			poller, head := jobPoller(t)
			mux := http.NewServeMux()
			mux.Handle("/", head.ray())
			mux.HandleFunc("POST /api/jobs/", func(w http.ResponseWriter, _ *http.Request) {
				http.Error(w, test.answer, http.StatusInternalServerError)
			})
			head.answerWith(mux)
			order := submitOrder()
			order.SubmitPatience = test.patience
			rejection := func() string {
				return strings.TrimPrefix(poller.Latest(key, order).Rejection, "the dashboard answered ")
			}

			poller.Follow(key, order)
			pass(50 * time.Second)
			assert.Equal(t, test.atOnce, rejection(), name)
			pass(20 * time.Second)
			assert.Equal(t, test.later, rejection(), name)
		})
	}
}
