VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# For `make images` and `make deploy`. Without BASE_IMAGE, the database images are built for tests.
OPERATOR_IMAGE      ?= localhost/pgsteady:dev
POSTGRES_REPOSITORY ?= localhost/pgsteady-postgres
POSTGRES_VERSIONS   ?=
BASE_IMAGE          ?=

# `make install` puts the binary into its bin/.
PREFIX ?= $(HOME)/.local

# More flags for `go test`, such as TESTFLAGS='-v -run Drift'.
TESTFLAGS ?=
TIMEOUT   ?= 80m
FUZZTIME  ?= 30s
# The race detector needs a C compiler.
RACE ?=

# For `make bench`: its flags, and optionally the binary of Zalando's operator with its directory of manifests.
BENCHFLAGS        ?=
ZALANDO           ?=
ZALANDO_MANIFESTS ?=

# Where the tests without nodes keep their files. Their servers need less CPU on a tmpfs.
TEST_TMPDIR := $(or $(TEST_TMPDIR),$(TMPDIR),/tmp)

# For `make test-faults`. POINTS is a regular expression for the names of interruption points.
SEED      ?= 1
SEQUENCES ?= 50
STEPS     ?= 30
POINTS    ?= .
TOGETHER  ?= 1

# For `make test-random-faults`, which starts at SEED.
SEEDS  ?= 20
FAULTS ?= 25

# The operator's image has no C library. One setting for all targets also means one build cache.
export CGO_ENABLED = 0

DEVENV      = bin/devenv
IMAGE_FLAGS = --operator-image=$(OPERATOR_IMAGE) --postgres-repository=$(POSTGRES_REPOSITORY)

# Under these names, the binary is kubectl's plugin and completes it.
PLUGIN_NAMES = kubectl-pgsteady kubectl_complete-pgsteady
link_plugin  = for name in $(PLUGIN_NAMES); do ln -sf pgsteady "$(1)/$$name" || exit; done

# The cache holds paths. Shared with a checkout that has gone, it reports what a nolint comment excuses.
export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache

LINT_VERSION = 2.12.2
LINT_DIR     = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pgsteady/tools/golangci-lint-$(LINT_VERSION)
LINT         = $(LINT_DIR)/bin/golangci-lint

.PHONY: help build install images demo demo-down deploy generate lint test-fast test-slow test-e2e test test-long fuzz bench test-down $(DEVENV)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/pgsteady
	go build -ldflags "-X main.version=$(VERSION)" -o bin/pgsteady ./cmd/pgsteady

install: build ## Install pgsteady, also as a kubectl plugin, into ~/.local/bin
	mkdir -p "$(PREFIX)/bin"
	install bin/pgsteady "$(PREFIX)/bin"
	$(call link_plugin,$(PREFIX)/bin)

images: $(DEVENV) ## Build the operator's and the database's images into buildah's store
	$(DEVENV) images $(IMAGE_FLAGS) --version=$(VERSION) --base-image=$(BASE_IMAGE) --postgres-tags=$(POSTGRES_VERSIONS)

demo: $(DEVENV) ## Run a three-node cluster with a database on this machine (Linux, as root)
	@$(DEVENV) demo

demo-down: $(DEVENV) ## Remove the demo
	@$(DEVENV) demo-down

deploy: $(DEVENV) ## Install the operator into kubectl's current cluster
	$(DEVENV) deploy $(IMAGE_FLAGS)

generate: ## Regenerate the CRDs and all other generated files
	go generate ./...

lint: $(LINT) ## Check the Go and CUE sources, and go.mod
	go vet ./...
	$(LINT) run
	cd rules && go tool cue vet -c=false ./...
	go tool cue fmt --check --files rules
	go mod tidy -diff

# The compiler, the tests and the servers that they start trade memory for CPU. `make lint` runs vet.
test-fast test-slow test-e2e: export GOGC ?= 400
GO_TEST_FLAGS = -vet=off -count=1 -timeout=$(TIMEOUT) $(TESTFLAGS)

# Packaging, the manual, the test environment itself, and the suites that run a whole operator beside other programs.
SLOW_PACKAGES = ./deploy/... ./testenv/... ./internal/testing/doctest ./internal/testing/faulttest ./internal/testing/sqltest \
	./internal/cli ./internal/cli/plan ./internal/agent/pgupgrade
FAST_PACKAGES = $(filter-out $(shell go list $(SLOW_PACKAGES) ./internal/testing/e2e),$(shell go list ./...))

# CUE is ten times slower under the race detector, so the packages that render most get it only in the long run.
RENDERING_PACKAGES = $(shell go list ./rules ./internal/operator/cluster)

# Many packages mostly wait for their servers, so more of them than cores can run.
test-fast: export TMPDIR = $(TEST_TMPDIR)
test-fast: ## Run the tests for the inner loop; RACE=1 adds the race detector to most, and RACE=all to all
ifeq ($(RACE),)
	@go test -p=4 $(GO_TEST_FLAGS) $(FAST_PACKAGES)
else ifeq ($(RACE),all)
	@CGO_ENABLED=1 go test -race -p=1 $(GO_TEST_FLAGS) $(FAST_PACKAGES)
else
	@go test -p=3 $(GO_TEST_FLAGS) $(RENDERING_PACKAGES)
	@CGO_ENABLED=1 go test -race -p=3 $(GO_TEST_FLAGS) $(filter-out $(RENDERING_PACKAGES),$(FAST_PACKAGES))
	@CGO_ENABLED=1 go test -race $(GO_TEST_FLAGS) -run=Parallel ./rules
endif

test-slow: ## Run the other tests that need no nodes
	@trap 'rm -f "$$PGSTEADY_SLOW_RUNNING"' EXIT; trap 'exit 130' HUP INT TERM; \
	TMPDIR="$(TEST_TMPDIR)" nice go test $(GO_TEST_FLAGS) $(SLOW_PACKAGES)

# The cluster outlives a test process that dies, so the shell takes it down.
# With -C and no package, `go test` shows the output as it comes.
test-e2e: $(DEVENV) ## Run the tests on a cluster with nodes (Linux, as root)
	@trap '[ "$$PGSTEADY_KEEP_CLUSTER" = 1 ] || $(DEVENV) test-down' EXIT; trap 'exit 130' HUP INT TERM; \
	go test -C internal/testing/e2e $(GO_TEST_FLAGS)

# The tests that disturb whole nodes mostly wait, so test-slow runs beside them. The cluster's parallel
# tests would starve it, and wait until it has removed the file.
test: test-fast ## Run every tier, and stop after test-fast if that fails
	@PGSTEADY_SLOW_RUNNING=$$(mktemp) $(MAKE) --no-print-directory --jobs=2 --keep-going test-e2e test-slow

test-long: ## Run every tier, with every case of the slow matrices
	PGSTEADY_LONG=1 $(MAKE) test TIMEOUT=3h

# Go runs one fuzzer at a time. An input that fails is saved under testdata/fuzz, and is a test from then on.
fuzz: ## Run each fuzzer for FUZZTIME
	@grep -ro --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' . | while IFS=': ' read -r file _ name; do \
		echo "==> $$name"; go test -run='^$$' -fuzz="^$$name\$$" -fuzztime=$(FUZZTIME) $(TESTFLAGS) "$$(dirname "$$file")" </dev/null || exit; \
	done

bench: ## Measure the operator with 100 and 1,000 clusters (Linux)
	go test -C internal/testing/fleet -run=NONE -bench=Fleet -benchtime=1x -timeout=3h $(BENCHFLAGS) \
		$(if $(ZALANDO),-zalando="$(abspath $(ZALANDO))" -zalando-manifests="$(abspath $(ZALANDO_MANIFESTS))")

FAULT_TEST = PGSTEADY_LONG=1 go test -C internal/testing/faulttest -count=1 -timeout=3h -v -seed=$(SEED) -sequences=$(SEQUENCES) -steps=$(STEPS) \
	-points='$(POINTS)' -together=$(TOGETHER)

.PHONY: test-faults test-model test-points test-random-faults test-planted-bugs
test-faults: ## Interrupt the operator at every write, run the long model test, and kill a leader
	$(FAULT_TEST)

test-model: ## Run only the long model test
	$(FAULT_TEST) -run Random

test-points: ## Run only the interruptions, or those that match POINTS
	$(FAULT_TEST) -run Interruption

test-random-faults: ## Run SEEDS timelines of random faults on a cluster with nodes (Linux, as root)
	PGSTEADY_LONG=1 $(MAKE) test-e2e TIMEOUT=0 TESTFLAGS='-v -run RandomFaults -seed=$(SEED) -seeds=$(SEEDS) -faults=$(FAULTS)'

test-planted-bugs: ## Show that those faults take effect, and that their checker catches three bugs
	PGSTEADY_LONG=1 $(MAKE) test-e2e TESTFLAGS='-v -run "PlantedBugs|FaultsOfNodes"'

test-down: $(DEVENV) ## Remove a test cluster that PGSTEADY_KEEP_CLUSTER=1 kept
	@$(DEVENV) test-down

$(DEVENV):
	@echo "==> Compiling $@ (minutes, the first time)"
	@go build -o $@ ./testenv/cmd/devenv

# Compiling the linter takes minutes, so prefer a prebuilt one.
$(LINT):
	rm -rf "$(LINT_DIR)"
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(LINT_DIR)" --override-channels --channel conda-forge golangci-lint=$(LINT_VERSION); \
	else \
		GOBIN="$(LINT_DIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION); \
	fi

include deploy/release.mk
