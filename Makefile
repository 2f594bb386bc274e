# Needs Go 1.26 and Node.js 20.19 or later; without Node.js, Bridge is built with no web page.
# All else is installed into this directory, but for the system packages that scripts/need names.

GOLANGCI_VERSION := 2.12.2
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/bin/golangci-lint
GECKODRIVER := .tools/geckodriver/bin/geckodriver
MODULES := e2e/node_modules/.package-lock.json
PAGE := web/dist/app/index.html
PAGE_MODULES := web/node_modules/.package-lock.json
PAGE_SOURCES := $(shell find web \( -name node_modules -o -name dist \) -prune -o -type f ! -name "*.go" -print)

PREFIX ?= ~/.local
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
BIN := bin/bridge
DIST := dist
BUILD := env CGO_ENABLED=0 go build
# "make lint" has run vet.
TEST := go test -count=1 -vet=off -timeout 45m
# SQLite keeps its data outside Go's heap, where the race detector sees nothing, so watching it only takes time.
UNWATCHED := -gcflags=modernc.org/sqlite/lib=-race=false -gcflags=modernc.org/libc/...=-race=false
# By default the race detector holds each exit for a second, and the tests start many hosts.
RACE_TEST := env GORACE=atexit_sleep_ms=0 $(TEST) -race $(UNWATCHED)
# A test of e2e/ waits for a third of its time.
PARALLEL := $$(($$(getconf _NPROCESSORS_ONLN) * 3 / 2))
# The short ones come last, to fill the gaps.
TEST_PARTS := test-e2e test-web test-packages test-git test-figures test-e2e-race

.PHONY: build run install uninstall dist quick test $(TEST_PARTS) system-packages browsers lint lint-go lint-page generate demo bench soak clean

build: $(if $(shell command -v npm),$(PAGE))
	$(BUILD) -o "$(BIN)" ./cmd/bridge

# For example: make run ARGS="--workspace ~/src --mode codex"
run: build
	"$(BIN)" serve $(ARGS)

install: build
	scripts/install "$(BIN)" "$(PREFIX)"

uninstall:
	scripts/install --remove "$(PREFIX)"

# An archive always has the web page, so this needs Node.js. Its name needs the version, whatever GOFLAGS says.
dist: BUILD += -buildvcs=auto -trimpath -ldflags=-s
dist: $(PAGE) build
	BUILD="$(BUILD)" scripts/dist "$(BIN)" "$(DIST)" $(TARGETS)

# Every package without the race detector, and of e2e/ the contract that each real agent meets.
quick: $(MODULES)
	scripts/need bwrap:bubblewrap socat:socat tmux:tmux gh:gh git-lfs:git-lfs ssh-keygen:openssh-client
	go test -skip 'Accuracy|Footprint' $$(go list ./... | grep -v '/e2e$$')
	go test -count=1 ./e2e -run 'TestContract|TestOfficialClient|TestEverySavedFormat'

# Two parts run at a time, so that one has the cores while the other waits.
test: $(MODULES) $(PAGE) system-packages
	$(MAKE) -j 2 --keep-going $(TEST_PARTS)

test-e2e:
	$(TEST) -parallel $(PARALLEL) ./e2e -skip '^TestWeb$$'

test-packages:
	$(RACE_TEST) $$(go list ./... | grep -vE '/(e2e|internal/git(/.*)?)$$')

test-web:
	$(TEST) ./e2e -run '^TestWeb$$'

test-git:
	$(TEST) ./internal/git/...

test-figures:
	$(TEST) -run 'Accuracy|Footprint' ./agents ./history

# The race detector makes the tests that start many programs several times slower, so of those only the core runs under it.
test-e2e-race:
	GOFLAGS="$$(go env GOFLAGS) $(UNWATCHED)" $(RACE_TEST) -parallel $(PARALLEL) ./e2e -run 'TestContractCancel|TestNoKill'

system-packages:
	scripts/need bwrap:bubblewrap socat:socat tmux:tmux curl:curl gh:gh git-lfs:git-lfs ssh-keygen:openssh-client
	$(MAKE) browsers || echo "The tests of a browser that is missing are skipped. Chromium's are slower without its headless shell."

browsers:
	scripts/need chromium:chromium chromium-headless-shell:chromium-headless-shell \
		firefox-esr:firefox-esr WebKitWebDriver:webkit2gtk-driver xvfb-run:xvfb xauth:xauth
	$(MAKE) $(GECKODRIVER)

lint: lint-go lint-page

lint-go: $(GOLANGCI)
	$(GOLANGCI) run
	go mod tidy -diff

lint-page: $(MODULES) $(PAGE_MODULES)
	e2e/node_modules/.bin/biome ci
	cd web && npm run --silent check

# The page's types, from internal/api. A test fails while they are stale.
generate:
	go run ./internal/api/schema/generate web/src/net/api.gen.ts

demo: build $(MODULES)
	go run ./e2e/demo $(ARGS)

bench: build $(MODULES) $(PAGE)
	scripts/need websocketd:websocketd tmux:tmux chromium:chromium
	go run ./bench $(ARGS)
	go test -count=1 -v -run Accuracy ./agents
	go test -run NONE -bench . -timeout 30m ./history
	node web/bench/main.mjs

# The fault tests of "make test", at length and with a new seed.
soak: $(MODULES)
	go test ./e2e -count=1 -timeout 30m -run 'TestSurvives|TestLimit' -kills 200 -outages 20 -floods 5 -seed 0 -v
	go test ./e2e -count=1 -timeout 60m -run TestNoKillInterruptsATurn -takeovers 1000 -seed 0 -v
	go test -race ./session -count=1 -timeout 30m -run Model -rapid.checks 1000

clean:
	rm -rf bin dist .tools e2e/node_modules web/node_modules web/dist/app

$(PAGE): $(PAGE_MODULES) $(PAGE_SOURCES)
	cd web && npm run --silent build

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts --loglevel=error

# Debian does not have it.
$(GECKODRIVER):
	micromamba create -y -q -p $(abspath $(@D)/..) -c conda-forge geckodriver=0.37.1

# conda-forge has it built; compiling it takes minutes.
$(GOLANGCI):
	{ command -v micromamba >/dev/null && micromamba create -y -q -p $(abspath $(@D)/..) -c conda-forge golangci-lint=$(GOLANGCI_VERSION); } || \
		GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)
