VERSION ?= 0.1.0
IMAGE ?= heliostat.local/operator
CHART := charts/heliostat-operator
LAB_SH := hack/lab/lab.sh
LDFLAGS := -s -w -X github.com/heliostat/heliostat/internal/version.Version=$(VERSION)
GENERATED := api/*/zz_generated.deepcopy.go docs/api.md internal/manifest/schemas.json config $(CHART)/files/crds pkg/client internal/apiv1/pb
CLIENT_GENERATORS := bin/applyconfiguration-gen bin/client-gen bin/informer-gen bin/lister-gen
SCHEDULER_PLUGINS := v0.35.4-devel
# BASELINE is the commit that a benchmark compares the operator with.
BASELINE ?= bff406f
GROWTH_BENCHES := bench-redis bench-tls bench-podtls bench-sharedjobs
# E2E is a pattern of real-Ray tests to run.
E2E ?= .
RAY_VERSIONS ?= 2.39.0 2.52.1 2.54.0
# The plugin is tested as users get it: installed, outside the checkout.
PLUGIN_DIR := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/heliostat/plugin
RUN_E2E := cd test/e2e && PATH=$(PLUGIN_DIR):$$PATH ../../$(LAB_SH) run ../../bin/e2e.test -test.v -test.timeout 150m -test.run
# The lab's first node is never lost, so the operator prefers it.
ON_FIRST_NODE := {"nodeAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":[{"weight":100,"preference":{"matchFields":[{"key":"metadata.name","operator":"In","values":["lab"]}]}}]}}
# One test zips 100 MiB, which takes minutes if the race detector watches the compressor.
RACE_TEST := CGO_ENABLED=1 go test -race -gcflags=compress/flate=-race=false

SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.NOTPARALLEL:
export CGO_ENABLED ?= 0

.PHONY: help build image release generate verify lint test test-browser simulate fuzz test-kubernetes test-race test-race-unit record-release lab-up lab-deploy demo demo-down e2e e2e-nodes e2e-ipv6 e2e-matrix e2e-smoke bin/e2e.test addons scheduler-crds bench bench-scale bench-fleet bench-tenfold $(GROWTH_BENCHES) bench-services bench-startup bench-history

help: ## List the targets
	@awk -F':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-15s %s\n", $$1, $$2}' Makefile

build: ## Build the programs into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

image: ## Build the operator's image as bin/operator-image.tar, without Docker
	@echo "==> Building the operator's image"
	@GOOS=linux CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/image/ ./cmd/operator ./cmd/apiserver ./cmd/recorder
	@hack/image.sh bin/image bin/operator-image.tar $(IMAGE):$(VERSION)

release: ## Build the binaries, images, charts, manifest, SBOM and checksums into dist/
	@VERSION=$(VERSION) IMAGE=$(IMAGE) LDFLAGS='$(LDFLAGS)' hack/release.sh

bin/controller-gen: hack/tools/go.mod
	go build -C hack/tools -o ../../$@ sigs.k8s.io/controller-tools/cmd/controller-gen

$(CLIENT_GENERATORS): hack/tools/go.mod
	go build -C hack/tools -o ../../$@ k8s.io/code-generator/cmd/$(@F)

generate: bin/controller-gen $(CLIENT_GENERATORS) ## Regenerate the deep-copy code, the CRDs, the Go client, the v1 API, the plain manifest and the API reference
	bin/controller-gen object crd:allowDangerousTypes=true,generateEmbeddedObjectMeta=true paths=./api/... output:crd:dir=bin/crd
	go run ./hack/crdgen bin/crd docs/api.md internal/manifest/schemas.json config/crd $(CHART)/files/crds
	hack/generate-client.sh
	hack/protogen.sh
	hack/manifest.sh >config/install.yaml
	hack/user-role.sh >config/user-role.yaml

verify: ## Fail if a generated file or go.mod is out of date
	@sums() { find $(GENERATED) -type f | sort | xargs sha256sum; }; before=$$(sums); \
	$(MAKE) --no-print-directory generate; \
	diff <(echo "$$before") <(sums) || { echo "Generated files were out of date: commit what 'make generate' wrote"; exit 1; }
	go mod tidy -diff

lint: ## Run the linters and type checkers
	@tools=$$(hack/toolset.sh lint):$$(hack/toolset.sh helm); PATH=$$tools:$$PATH; set -x; \
	go vet ./...; \
	golangci-lint run; \
	ruff check; ruff format --check; \
	mypy --strict internal/desired; \
	mypy --config-file clients/python/pyproject.toml clients/python/src; \
	shellcheck -x .ci/run hack/*.sh hack/lab/*.sh; \
	actionlint; \
	helm lint --quiet charts/*

test: ## Run the unit and integration tests; needs no root and no lab
	go test -timeout 20m ./...
	$$(hack/toolset.sh python)/python -B -m pytest -q -p no:cacheprovider clients/python

test-browser: ## Test the console in Chromium, or only the tests that match TESTS; needs chromedriver and no lab
	go test -tags browser -count 1 -timeout 20m ./test/browser -run '$(TESTS)'

simulate: ## The long simulation: a crash after every write, and storms until a million faults, or SEEDS for each scenario
	cd test/simulation && go test -count 1 -timeout 2h -stride 1 $(if $(SEEDS),-seeds $(SEEDS),-seeds 1000 -faults 1000000)

fuzz: ## Fuzz the validator, the builders and the v1 API's decoders for FUZZTIME each, and try many more specs on an API server
	go test ./internal/render -run '^$$' -fuzz FuzzManifest -fuzzminimizetime 1s -fuzztime $(or $(FUZZTIME),2m)
	for target in FuzzJSONBody FuzzProtobufRequest FuzzRaysAnswer; do \
		go test ./internal/apiv1 -run '^$$' -fuzz $$target -fuzzminimizetime 1s -fuzztime $(or $(FUZZTIME),2m); \
	done
	go test ./test/integration -count 1 -run TestWhateverIsAcceptedBuildsValidObjects -specs 5000

test-kubernetes: ## Run the integration tests on the oldest and the newest supported Kubernetes
	go test ./test/integration -count 1 -timeout 30m -kubernetes 1.30
	go test ./test/integration -count 1 -timeout 30m

test-race: ## Run all Go tests with the race detector; needs a C compiler
	$(RACE_TEST) ./...

test-race-unit: ## The same without the integration tests or the clouds' SDKs, and with a shorter simulation
	$(RACE_TEST) -short $$(go list ./... | grep -v -e /test/integration -e /cmd/recorder)

record-release: ## Add this checkout's names and stored objects to the safety net, as release VERSION
	go test ./test/surface -count 1 -add
	hack/record-release.sh . v$(VERSION)

lab-up: ## Install and start the lab (root)
	@$(LAB_SH) install
	@$(LAB_SH) up

lab-deploy: lab-up image ## Install the operator in the lab from its chart (root)
	@echo "==> Installing the operator from its chart"
	@$(LAB_SH) load bin/operator-image.tar
	@$(LAB_SH) run helm upgrade --install heliostat $(CHART) --namespace heliostat --create-namespace --wait \
		--set image.repository=$(IMAGE),image.tag=$(VERSION) \
		--set env[0].name=CLUSTER_DOMAIN,env[0].value=$${LAB_DOMAIN:-cluster.local} \
		--set-json 'affinity=$(ON_FIRST_NODE)' \
		--set-string annotations.checksum=$$(cat bin/image/* | sha256sum | cut -c1-16) >/dev/null

demo: lab-deploy ## Run a Ray task on a real cluster in the lab (root)
	@$(LAB_SH) run hack/demo.sh

demo-down: ## Stop the lab and everything in it (root)
	@$(LAB_SH) down

e2e: lab-deploy addons bin/e2e.test ## Run the real-Ray tests in the lab (root)
	command -v chromedriver >/dev/null || apt-get install -y -qq chromium-driver
	hack/toolset.sh python >/dev/null
	hack/toolset.sh prometheus >/dev/null
	hack/toolset.sh s3 >/dev/null
	hack/toolset.sh grpcurl >/dev/null
	go mod download
	GOBIN=$(PLUGIN_DIR) go install ./cmd/kubectl-ray
	$(RUN_E2E) '$(E2E)'

e2e-matrix: test-kubernetes lab-deploy bin/e2e.test ## Run a few real-Ray tests on each of RAY_VERSIONS, after test-kubernetes (root)
	@$(LAB_SH) ray $(RAY_VERSIONS)
	export RAY_VERSIONS='$(RAY_VERSIONS)'; $(RUN_E2E) '^TestMatrix'

e2e-nodes: export LAB_NODES := 3
e2e-nodes: lab-deploy bin/e2e.test ## Restart the lab with three nodes, and run the real-Ray tests that drain and lose them (root)
	GOBIN=$(PLUGIN_DIR) go install ./cmd/kubectl-ray
	$(RUN_E2E) '$(if $(filter .,$(E2E)),^TestNodes,$(E2E))'

e2e-ipv6: export LAB_IPV6 := true
e2e-ipv6: lab-deploy bin/e2e.test ## Restart the lab with IPv6 only, and run the real-Ray test for that (root)
	$(RUN_E2E) '^TestIPv6Only$$'

e2e-smoke: lab-deploy bin/e2e.test ## Run one short real-Ray test (root)
	$(RUN_E2E) '^TestSmoke$$'

bin/e2e.test:
	go test -c -tags e2e -o $@ ./test/e2e

# cert-manager, a NetworkPolicy enforcer, Kueue, a gang scheduler, Traefik and their CRDs.
addons: bin/controller-gen
	go build -C test/addons -o ../../bin/addons/ ./...
	cd test/kueue && ../../bin/controller-gen object paths=github.com/ray-project/kuberay/ray-operator/apis/ray/v1
	go build -C test/kueue -o ../../bin/addons/ sigs.k8s.io/kueue/cmd/kueue
	go build -C test/coscheduler -o ../../bin/addons/ .
	@ln -sf $$(hack/toolset.sh traefik)/traefik bin/addons/
	@link() { go mod download -C test/$$1 $$2; ln -sfn $$(go list -C test/$$1 -m -f '{{.Dir}}' $$2)/$$3 bin/addons/$$4; }; \
	link kueue sigs.k8s.io/kueue config/components/crd/bases kueue-crds; \
	link kueue sigs.k8s.io/kueue config/components/webhook/manifests.yaml kueue-webhooks.yaml; \
	link coscheduler sigs.k8s.io/scheduler-plugins config/crd/bases coscheduler-crds; \
	link addons github.com/cert-manager/cert-manager deploy/crds cert-manager-crds; \
	link addons sigs.k8s.io/gateway-api config/crd/standard gateway-crds

scheduler-crds: bin/controller-gen ## Regenerate the gang schedulers' CRDs that the tests use
	cd test/schedulers && ../../bin/controller-gen crd:maxDescLen=0 output:crd:dir=crds \
		paths=volcano.sh/apis/pkg/apis/scheduling/v1beta1 paths=k8s.io/api/scheduling/v1alpha2 && rm -f crds/*_queues.yaml
	go mod download sigs.k8s.io/scheduler-plugins@$(SCHEDULER_PLUGINS)
	install -m 644 $$(go env GOMODCACHE)/sigs.k8s.io/scheduler-plugins@$(SCHEDULER_PLUGINS)/config/crd/bases/scheduling.x-k8s.io_podgroups.yaml test/schedulers/crds

bench: bench-scale bench-startup bench-history ## Run every benchmark; restarts the lab (root)

bench-scale: build bench-fleet bench-tenfold $(GROWTH_BENCHES) bench-services ## Measure cost and fairness with simulated pods
	@$(LAB_SH) install
	@for run in scale:burst jobs:deadheads jobs:following jobs:biglog hostile:answers hostile:hosts cron:ticks \
		storedcode:none storedcode:packages; do \
		$(LAB_SH) down; $(LAB_SH) up api; $(LAB_SH) run python3 test/bench/$${run%%:*}.py bin/operator config/crd $$(tr : " " <<<"$${run#*:}"); \
	done; $(LAB_SH) down

# With Go's default, the lab's API server spends much of a fleet's run collecting garbage. The operator does not inherit these.
FRESH_API := $(LAB_SH) down >&2; GOGC=400 GOMEMLIMIT=4GiB $(LAB_SH) up api >&2
RUN_SCALE := $(FRESH_API); $(LAB_SH) run python3 test/bench/scale.py

bench-fleet: build bin/at-$(BASELINE)/operator ## Compare the cost of 500 clusters with that under BASELINE
	@$(LAB_SH) install
	@{ $(RUN_SCALE) bin/at-$(BASELINE)/operator bin/at-$(BASELINE)/crd fleet $(SIZE); \
		$(RUN_SCALE) bin/operator config/crd fleet $(SIZE); } | python3 test/bench/ratios.py $(BASELINE) current; $(LAB_SH) down

bench-tenfold: build ## Compare the cost of 500 and 5,000 clusters in 50 namespaces; SIZE sets the larger number
	@$(LAB_SH) install
	@large=$(or $(SIZE),5000); for size in $$((large / 10)) $$large; do $(RUN_SCALE) bin/operator config/crd fleet $$size 50; done | \
		python3 test/bench/ratios.py small large; $(LAB_SH) down

bench-redis: ## Compare the cost of deleting 100 and 1,000 Redis clusters; SIZE sets the larger number
bench-tls: ## Compare the cost of 1,000 and 10,000 workers in one TLS cluster
bench-podtls: ## The same, with a certificate for each pod
bench-sharedjobs: ## Compare the cost of 100 and 1,000 jobs on one cluster
# Simulated pods need no endpoints, and keeping those of thousands would take the control plane most of its time.
$(GROWTH_BENCHES): export LAB_CONTROLLERS := *,-endpoints-controller,-endpointslice-controller,-endpointslice-mirroring-controller
$(GROWTH_BENCHES): build
	@$(LAB_SH) install; $(LAB_SH) down; $(LAB_SH) up api
	@$(LAB_SH) run python3 test/bench/growth.py bin/operator config/crd $(@:bench-%=%) $(SIZE); $(LAB_SH) down

bench-services: build bin/at-$(BASELINE)/operator ## Count what 100 services ask of Ray, and time dead proxies, beside BASELINE
	@$(LAB_SH) install; $(LAB_SH) down; $(LAB_SH) up api
	@$(LAB_SH) run python3 test/bench/services.py bin/operator config/crd bin/at-$(BASELINE)/operator $(SIZE); $(LAB_SH) down

bin/at-%/operator:
	hack/build-commit.sh $* $(@D)

bench-startup: build ## Measure how fast real Ray starts
	@$(LAB_SH) install; $(LAB_SH) down; $(LAB_SH) up
	@$(LAB_SH) run python3 test/bench/startup.py bin/operator config/crd; $(LAB_SH) down

bench-history: build lab-deploy ## Measure how fast history is read, and what recording costs on real Ray
	go test ./internal/historyserver -run '^$$' -bench . -benchtime 20x
	@$(LAB_SH) run python3 test/bench/recording.py bin/recorder; $(LAB_SH) down
