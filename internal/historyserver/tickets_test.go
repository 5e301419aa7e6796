package historyserver_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/heliostat/heliostat/internal/historyapi"
)

func TestATicketOpensOnlyWhatItWasMadeFor(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.tickets.Issue(t.Context(), "other"))
	good := r.ticket("ml", historyapi.RecordsSecret)
	parts := strings.Split(good, ".")
	run := pathOf(r.Failed)

	for name, ticket := range map[string]string{
		"none":                "",
		"made up":             "letmein",
		"another namespace's": r.ticket("other", historyapi.OutputSecret),
		"another recorder's":  newRig(t).ticket("ml", historyapi.RecordsSecret),
		"widened":             historyapi.OutputSecret + "." + parts[1] + "." + parts[2],
		"prolonged":           parts[0] + ".9999999999." + parts[2],
		"unsigned":            parts[0] + "." + parts[1] + ".",
	} {
		for _, path := range []string{
			"/history/ml/", "/history/ml/none", run, run + "/objects", run + "/attempts/1/tasks",
			run + "/attempts/1/files/1", run + "/attempts/1/files/1/search?text=a",
		} {
			answer := r.getWith(ticket, path)
			assert.Equal(t, 403, answer.Code, "%s on %s", name, path)
			assert.Contains(t, answer.Body.String(), historyapi.BadTicket)
		}
	}
	assert.Equal(t, 200, r.getWith(good, run).Code)
}

func TestOutputFilesTakeTheOutputTicket(t *testing.T) {
	r := newRig(t)
	output := pathOf(r.Succeeded) + "/attempts/1/files/2"
	for _, path := range []string{output, output + "?tail=1", output + "/search?text=orders"} {
		answer := r.get(path)
		assert.Equal(t, 403, answer.Code)
		assert.Contains(t, answer.Body.String(), historyapi.NeedsOutputTicket)
		assert.Contains(t, r.getWith(r.ticket("ml", historyapi.OutputSecret), path).Body.String(), "Orders")
	}
}

func TestTicketsAreRenewedBeforeTheyExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		first := r.ticket("ml", historyapi.RecordsSecret)
		go r.tickets.Run(t.Context(), r.Store.Namespaces)

		for minute := 1; minute <= 60; minute++ {
			time.Sleep(time.Minute)
			synctest.Wait()
			assert.Equal(t, 200, r.get("/history/ml/").Code)
			assert.Equal(t, minute < 15, r.getWith(first, "/history/ml/").Code == 200, "minute %d", minute)
		}
		assert.LessOrEqual(t, r.Secrets.Writes(), 2*7, "each Secret is written every ten minutes")
	})
}

func TestANewNamespaceGetsTicketsAtOnceAndKeepsThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var namespaces atomic.Value
		namespaces.Store([]string{"ml"})
		go r.tickets.Run(t.Context(), func() []string { return namespaces.Load().([]string) })
		time.Sleep(10 * time.Second)

		namespaces.Store([]string{"ml", "new"})
		time.Sleep(2 * time.Second)
		assert.Equal(t, 200, r.getWith(r.ticket("new", historyapi.RecordsSecret), "/history/new/").Code)

		edited := r.Secrets.Get("new", historyapi.OutputSecret)
		edited.Data["service"] = []byte("elsewhere")
		r.Secrets.Put(edited)
		r.Secrets.Delete("new", historyapi.RecordsSecret)
		time.Sleep(62 * time.Second)
		assert.Equal(t, 200, r.getWith(r.ticket("new", historyapi.RecordsSecret), "/history/new/").Code)
		assert.Equal(t, "heliostat-history", string(r.Secrets.Get("new", historyapi.OutputSecret).Data["service"]))
	})
}

func TestAfterARestartARefusalRenewsTheSecret(t *testing.T) {
	r := newRig(t)
	r.restart()
	assert.Equal(t, 403, r.get("/history/ml/").Code)
	assert.Equal(t, 200, r.get("/history/ml/").Code)
}

func TestBadTicketsCauseNoOtherWrites(t *testing.T) {
	r := newRig(t)
	ofAnotherRecorder := r.Secrets.Get("ml", historyapi.RecordsSecret)
	ofAnotherRecorder.Namespace = "theirs"
	ofAnotherRecorder.Data["service"] = []byte("their-history")
	r.Secrets.Put(ofAnotherRecorder)

	before := r.Secrets.Writes()
	for _, namespace := range []string{"ml", "theirs", "unknown"} {
		assert.Equal(t, 403, r.getWith("bad", "/history/"+namespace+"/").Code)
	}
	assert.Equal(t, before, r.Secrets.Writes())
}

func TestAForeignSecretIsNeitherOverwrittenNorTrusted(t *testing.T) {
	r := newRig(t)
	data := map[string][]byte{"ticket": []byte("mine")}
	meta := metav1.ObjectMeta{Namespace: "ml", Name: historyapi.RecordsSecret}
	r.Secrets.Put(&corev1.Secret{ObjectMeta: meta, Type: corev1.SecretTypeOpaque, Data: data})

	require.ErrorIs(t, r.tickets.Issue(t.Context(), "ml"), historyapi.ErrForeignSecret)
	assert.Equal(t, 403, r.getWith("mine", "/history/ml/").Code)
	assert.Equal(t, data, r.Secrets.Get("ml", historyapi.RecordsSecret).Data)
}
