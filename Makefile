# Go and make are enough for build, run and test. docs/development.md says what the others need.

# The race detector needs a C compiler.
RACE = $(if $(shell command -v "$$(go env CC)"),-race)
TOOL = go tool -modfile=$(CURDIR)/tools/go.mod
CRDS = charts/fission-bundle/files/crds
JS = tools/js/node_modules/.bin

.PHONY: build run test lint generate bench test-cluster soak

build:
	CGO_ENABLED=0 go build -o bin/ . ./cmd/fission

run: build
	@examples/run.sh $(FLAGS)

# The end-to-end tests build the programs themselves, so Go cannot tell when their results are stale.
test:
	@$(if $(RACE),,echo "There is no C compiler, so the race detector is off.")
	$(TOOL) gotestsum --format-hide-empty-pkg -- $(RACE) -count=1 ./...

lint: $(JS)/eslint
	golangci-lint run
	GOOS=darwin go vet . ./cmd/...
	go mod tidy -diff
	$(TOOL) controller-gen object paths=./types output:stdout | diff types/zz_generated.deepcopy.go -
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && \
		$(TOOL) controller-gen crd paths=./types output:dir="$$fresh" && diff -r $(CRDS) "$$fresh"
	$(JS)/eslint --config tools/js/eslint.config.mjs .
	$(JS)/tsc -p tools/js
	ruff check .
	ruff format --check .
	mypy
	shellcheck .ci/run test/cluster/testcluster $$(git ls-files '*.sh')

$(JS)/eslint: tools/js/package-lock.json
	npm ci --prefix tools/js --no-audit --no-fund
	touch $@

generate:
	rm -rf $(CRDS)
	$(TOOL) controller-gen object crd paths=./types output:crd:dir=$(CRDS)

bench:
	go run ./test/bench

test-cluster soak:
	@echo "This version runs on one machine, and has no $@ suite." >&2; exit 1
