# Needs Go 1.26. The tests, the demo and the linters also need Node.js 20 or later,
# and install the rest into this directory, but for Claude Code's sandbox on Linux.

GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
MODULES := e2e/node_modules/.package-lock.json

.PHONY: build run test lint demo bench cross clean

build:
	CGO_ENABLED=0 go build -o bin/bridge ./cmd/bridge

# For example: make run ARGS="--workspace ~/src --mode codex"
run: build
	bin/bridge serve $(ARGS)

test: $(MODULES)
	scripts/need bwrap:bubblewrap socat:socat curl:curl
	go test -race -count=1 -timeout 12m ./...
	go test -count=1 -run Footprint ./history

lint: $(GOLANGCI) $(MODULES)
	$(GOLANGCI) run
	e2e/node_modules/.bin/biome ci
	go mod tidy -diff

demo: build $(MODULES)
	go run ./e2e/demo $(ARGS)

bench: build
	go run ./bench $(ARGS)
	go test -run NONE -bench . -timeout 30m ./history

cross:
	for target in linux/arm64 darwin/amd64 darwin/arm64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build -o bin/$$target/bridge ./cmd/bridge || exit; \
	done

clean:
	rm -rf bin .tools e2e/node_modules

$(MODULES): e2e/package-lock.json
	cd e2e && npm ci --ignore-scripts --loglevel=error

$(GOLANGCI):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
