GOLANGCI_VERSION := v2.12.2
GOLANGCI_LINT ?= $(CURDIR)/bin/golangci-lint-$(GOLANGCI_VERSION)

VERSION ?= $(shell test -e .git && git describe --tags --match 'v[0-9]*' --always --dirty 2>/dev/null || echo devel)
STAMP = -X github.com/coordinator/coordinator/coordination/version.stamp=$(VERSION)

.PHONY: build dist demo test test-serial test-concurrent race soak fuzz lint bench prebuilt-lint

build:
	go build -ldflags '$(STAMP)' -o bin/ ./cmd/...

# An archive for each of PLATFORMS, and their checksums, in the folder DIST.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist
DIST_ENV ?= CGO_ENABLED=0 GOFLAGS=-trimpath
dist:
	$(DIST_ENV) go run ./internal/dist -version '$(VERSION)' -ldflags '-s -w $(STAMP)' -out '$(DIST)' $(PLATFORMS)

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" examples/wordcount/demo.sh

# The tests of these are long, and all but a few run on one goroutine, so the race detector would only slow them.
SERIAL := ./scheduling/... ./fairshare/... ./reservation/... ./model/... ./coordination/simulation ./coordination/internal/state ./coordination/internal/history ./cmd/...

# The lint target runs go vet, and a second run would cost a minute on a fresh machine.
TEST := go test -vet=off

# Most tests wait on timers and other processes, so more can run at once than there are cores.
# The end-to-end tests have short leases, so they run apart from the solvers' tests and the compiler.
test:
	@$(MAKE) --no-print-directory -k -j2 test-serial test-concurrent
	$(TEST) -parallel 8 ./e2e
	$(TEST) -parallel 4 $$(go list ./e2e/... | grep /e2e/ | grep -v /e2e/chaos)
	$(TEST) -parallel 4 ./e2e/chaos/...
	@for name in $$(cat coordination/internal/dashboard/testdata/browsers); do command -v $$name >/dev/null && exit; done; \
		echo "SKIPPED: the dashboard's browser tests, since there is no Chromium on the PATH"

# The simulations make much garbage and keep little, so fewer collections save over a third of their time.
test-serial:
	GOGC=400 $(TEST) -parallel 4 $(SERIAL)

test-concurrent:
	$(TEST) -race -p 4 -parallel 4 $$(go list ./... | grep -v /e2e | grep -vxF "$$(go list $(SERIAL))")

# The built programs under the race detector, which takes three times as long.
race:
	go test -race -parallel 4 -timeout 20m ./cmd/... ./e2e

# Real processes under faults. SEED repeats the faults and changes of an earlier run. It needs Linux.
SOAK ?= 30m
SEED ?= 0
soak:
	go test -v -count 1 -timeout 0 -run '^TestSoak$$' ./e2e/chaos -soak $(SOAK) -seed $(SEED)

# FUZZTIME is for each target in turn.
FUZZTIME ?= 30s
fuzz:
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		echo $$name; go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 200x || exit; done

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run
	cd bench && go vet ./... && $(GOLANGCI_LINT) run
	cd bench/gazette && go vet ./... && $(GOLANGCI_LINT) run

# BENCH picks rows as go test's -bench does, such as: make bench BENCH=Zones//join
# PLACEMENT, if given, is a folder of hard instances; see docs/performance.md.
# TRACE, if given, is the absolute path of a job log to replay; see docs/simulating.md.
BENCH ?= .
bench:
	go test -run '^$$' -bench '$(BENCH)' -benchtime 5x ./scheduling/balance
	cd bench && go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0

# conda-forge's build of the linter, which saves the two minutes of compiling it.
prebuilt-lint:
	micromamba create -q -y -p "$(CURDIR)/bin/conda" --override-channels -c conda-forge golangci-lint=$(GOLANGCI_VERSION:v%=%)
	ln -sf "$(CURDIR)/bin/conda/bin/golangci-lint" "$(GOLANGCI_LINT)"

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	mv bin/golangci-lint $@
