# Go and make are enough for build, run and test. docs/development.md says what the others need.

# The race detector needs a C compiler.
RACE = $(if $(shell command -v "$$(go env CC)"),-race)
TOOL = go tool -modfile=$(CURDIR)/tools/go.mod
CRDS = charts/fission-bundle/files/crds
JS = tools/js/node_modules/.bin

# For images, test-cluster and bench. These are taken from make's command line, never from the environment.
REGISTRY =
TAG = dev
PUSH =
BUILD_FLAGS =
KUBE_CONTEXT =
CLUSTER =
SUITES =
IMAGES = fission-bundle node-env python-env binary-env go-env static-env \
  node-builder python-builder binary-builder go-builder all-in-one
IMAGE = $(if $(REGISTRY),$(REGISTRY:/=)/)$*:$(TAG)
BASES = GO_BASE BINARY_BASE NODE_BASE PYTHON_BASE

.PHONY: build run test lint generate bench images test-cluster soak

build:
	CGO_ENABLED=0 go build -o bin/ . ./cmd/fission

run: build
	@examples/run.sh $(FLAGS)

# The end-to-end tests build the programs themselves, so Go cannot tell when their results are stale.
test:
	@$(if $(RACE),,echo "There is no C compiler, so the race detector is off.")
	$(TOOL) gotestsum --format-hide-empty-pkg -- $(RACE) -count=1 -timeout 30m ./...

lint: $(JS)/eslint
	golangci-lint run
	GOOS=darwin go vet . ./cmd/...
	go mod tidy -diff
	$(TOOL) controller-gen object paths=./types output:stdout | diff types/zz_generated.deepcopy.go -
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && tools/crds.sh "$$fresh" && diff -r $(CRDS) "$$fresh"
	$(JS)/eslint --config tools/js/eslint.config.mjs .
	$(JS)/tsc -p tools/js
	$(JS)/tsc -p tools/js/tsconfig.dashboard.json
	ruff check .
	ruff format --check .
	mypy
	shellcheck .ci/run test/cluster/testcluster environments/builders/*/build $$(git ls-files '*.sh')
	helm lint --strict charts/fission-bundle

$(JS)/eslint: tools/js/package-lock.json
	npm ci --prefix tools/js --no-audit --no-fund
	touch $@

generate:
	$(TOOL) controller-gen object paths=./types
	tools/crds.sh $(CRDS)

bench:
ifeq ($(CLUSTER),1)
	trap 'test/cluster/run.sh down' EXIT && for step in up images bench; do test/cluster/run.sh $$step || exit; done
else
	go run ./test/bench $(SUITES)
endif

images: $(IMAGES:%=image-%)

image-%:
	$(if $(filter 1,$(PUSH)),$(if $(REGISTRY),,$(error PUSH=1 needs a registry: add REGISTRY=prefix)))
	docker build $(BUILD_FLAGS) --target $* --tag $(IMAGE) $(foreach base,$(BASES),$(if $($(base)),--build-arg $(base)=$($(base)))) .
	$(if $(filter 1,$(PUSH)),docker push $(IMAGE))

test-cluster:
	test/cluster/run.sh $(if $(KUBE_CONTEXT)$(REGISTRY),on '$(KUBE_CONTEXT)' '$(REGISTRY)')

soak:
	@echo "This version has no $@ suite." >&2; exit 1
