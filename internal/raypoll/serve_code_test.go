package raypoll

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fake"
)

func configWith(ref codestore.Ref) string {
	return fmt.Sprintf(`{"applications":[{"import_path":"m:app","name":"a","runtime_env":{"working_dir":%q}}]}`, ref.URI())
}

func runServeCodeTest(t *testing.T, test func(*testing.T, serveTest, testStore)) {
	runServeTest(t, func(t *testing.T, s serveTest) {
		store := newTestStore()
		s.poller.Code = NewCode(store.api)
		test(t, s, store)
	})
}

func TestCodeIsOnTheHeadBeforeItsConfigAndForAsLong(t *testing.T) {
	runServeCodeTest(t, func(t *testing.T, s serveTest, store testStore) {
		first := store.put(t, []byte("first"))
		second := store.put(t, []byte("second"))
		s.answerWith(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodPut && strings.HasPrefix(request.URL.Path, "/api/serve/") {
				assert.NotNil(t, s.jobs.Package(first.Name))
			}
			fake.Head(s.jobs, s.serve).ServeHTTP(w, request)
		}))

		s.follow(ServeOrder{Config: configWith(first)})
		pass(time.Hour)
		assert.Equal(t, "first", string(s.jobs.Package(first.Name)))
		assert.Equal(t, 1, s.count("PUT /api/packages/gcs/"+first.Name))
		assert.LessOrEqual(t, s.count("GET /api/packages/gcs/"+first.Name), 32)
		assert.Len(t, s.serve.Received(), 1)

		s.follow(ServeOrder{Config: configWith(second), Fallback: configWith(first)})
		pass(11 * time.Minute)
		assert.NotNil(t, s.jobs.Package(second.Name))
		assert.Nil(t, s.jobs.Package(first.Name), "code that is no longer in force is left to expire")
	})
}

func TestAHeadThatRestartsGetsItsCodeAgain(t *testing.T) {
	runServeCodeTest(t, func(t *testing.T, s serveTest, store testStore) {
		ref := store.put(t, []byte("code"))
		s.follow(ServeOrder{Config: configWith(ref)})

		empty := &fake.Jobs{}
		s.serve.Restart()
		s.answerWith(fake.Head(empty, s.serve))
		pass(serveInterval)
		assert.NotNil(t, empty.Package(ref.Name))
		assert.Len(t, s.serve.Received(), 2)
	})
}

func TestANewOperatorProvidesCodeAndSendsNothing(t *testing.T) {
	runServeCodeTest(t, func(t *testing.T, s serveTest, store testStore) {
		ref := store.put(t, []byte("code"))
		s.follow(ServeOrder{Config: configWith(ref)})
		receipt := s.latest().Receipt
		s.poller.Forget(key)
		pass(time.Hour)
		require.Nil(t, s.jobs.Package(ref.Name))

		s.follow(ServeOrder{Config: configWith(ref), Receipt: receipt})
		assert.NotNil(t, s.jobs.Package(ref.Name))
		assert.Len(t, s.serve.Received(), 1)
	})
}

func TestConfigWaitsForMissingCodeWhileTheFallbackServes(t *testing.T) {
	runServeCodeTest(t, func(t *testing.T, s serveTest, store testStore) {
		old := store.put(t, []byte("old"))
		wanted := configWith(codestore.ZipRef(codestore.Digest([]byte("new"))))

		s.follow(ServeOrder{Config: wanted, Fallback: configWith(old)})
		require.NotNil(t, s.latest().UnusableCode)
		assert.Equal(t, reasons.StoredCodeMissing, s.latest().UnusableCode.Reason)
		assert.False(t, s.latest().Runs(wanted))
		pass(time.Hour)
		assert.Equal(t, []string{configWith(old)}, s.serve.Received())
		assert.NotNil(t, s.jobs.Package(old.Name))

		store.put(t, []byte("new"))
		pass(missingCodeRetry + serveInterval)
		assert.True(t, s.latest().Runs(wanted))
		assert.Equal(t, []string{configWith(old), wanted}, s.serve.Received())
	})
}

func TestARunningConfigIsKeptWhenItsCodeIsLost(t *testing.T) {
	runServeCodeTest(t, func(t *testing.T, s serveTest, store testStore) {
		ref := store.put(t, twoChunks)
		s.follow(ServeOrder{Config: configWith(ref), Fallback: configOne})

		chunk := store.secondChunk(t, ref)
		chunk.Data["chunk"][0]++
		require.NoError(t, store.api.Update(t.Context(), chunk))
		s.answerWith(fake.Head(&fake.Jobs{}, s.serve))
		uploads := s.count("PUT /api/packages/gcs/" + ref.Name)
		pass(repinInterval + damagedCodeRetry/2)

		require.NotNil(t, s.latest().UnusableCode)
		assert.Equal(t, reasons.StoredCodeDamaged, s.latest().UnusableCode.Reason)
		assert.Equal(t, "RUNNING", s.latest().Applications["a"].Status)
		assert.Len(t, s.serve.Received(), 1)
		assert.Equal(t, uploads+1, s.count("PUT /api/packages/gcs/"+ref.Name))
	})
}

func TestApplicationThatFailedForLackOfCodeIsSentAgain(t *testing.T) {
	runServeCodeTest(t, func(t *testing.T, s serveTest, store testStore) {
		ref := store.put(t, []byte("code"))
		const failed = `{"applications": {"a": {"status": "DEPLOY_FAILED", "deployed_app_config": %s, "message":
			"OSError: Failed to download runtime_env file package %s from the GCS to the Ray worker node."}}}`
		application := strings.TrimSuffix(strings.TrimPrefix(configWith(ref), `{"applications":[`), "]}")
		s.answerWith(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			asksServe := request.Method == http.MethodGet && strings.HasPrefix(request.URL.Path, "/api/serve/")
			if asksServe && len(s.serve.Received()) == 0 {
				_, _ = fmt.Fprintf(w, failed, application, ref.URI())
				return
			}
			fake.Head(s.jobs, s.serve).ServeHTTP(w, request)
		}))

		s.follow(ServeOrder{Config: configWith(ref)})
		pass(time.Hour)
		assert.Len(t, s.serve.Received(), 1)
		assert.Equal(t, "RUNNING", s.latest().Applications["a"].Status)
	})
}
