# Go and make are enough for build, run and test. docs/development.md says what the others need.

# The race detector needs a C compiler.
RACE = $(if $(shell command -v "$$(go env CC)"),-race)
TOOL = go tool -modfile=$(CURDIR)/tools/go.mod
CRDS = charts/fission-bundle/files/crds
JS = tools/js/node_modules/.bin

# For images, dist, test-cluster, bench, soak and fuzz. These are taken from make's command line, never from the environment.
REGISTRY =
TAG = dev
PUSH =
BUILD_FLAGS =
KUBE_CONTEXT =
CLUSTER =
SUITES =
VERSION =
PLATFORMS =
SEED =
DURATION =
IMAGES = fission-bundle node-env python-env binary-env go-env static-env \
  node-builder python-builder binary-builder go-builder all-in-one
IMAGE = $(if $(REGISTRY),$(REGISTRY:/=)/)$*:$(TAG)
BASES = GO_BASE BINARY_BASE NODE_BASE PYTHON_BASE

.PHONY: build run test lint generate bench images dist test-cluster soak fuzz

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ . ./cmd/fission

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
	tools/record.sh references

# on_cluster runs one step of run.sh on a throw-away cluster.
on_cluster = trap 'test/cluster/run.sh down' EXIT && test/cluster/run.sh up && test/cluster/run.sh images && test/cluster/run.sh $(1)

bench:
ifeq ($(CLUSTER),1)
	$(call on_cluster,bench)
else
	go run ./test/bench $(SUITES)
endif

images: $(IMAGES:%=image-%)

image-%:
	$(if $(filter 1,$(PUSH)),$(if $(REGISTRY),,$(error PUSH=1 needs a registry: add REGISTRY=prefix)))
	stamp=$$(tools/stamp.sh $(VERSION)) && docker build $(BUILD_FLAGS) --build-arg STAMP=$$stamp \
	  --target $* --tag $(IMAGE) $(foreach base,$(BASES),$(if $($(base)),--build-arg $(base)=$($(base)))) .
	$(if $(filter 1,$(PUSH)),docker push $(IMAGE))

dist:
	VERSION="$(VERSION)" PLATFORMS="$(PLATFORMS)" DIST=dist tools/dist.sh

test-cluster:
	test/cluster/run.sh $(if $(KUBE_CONTEXT)$(REGISTRY),on '$(KUBE_CONTEXT)' '$(REGISTRY)')

SOAK_FLAGS = $(if $(SEED),-seed $(SEED)) $(if $(DURATION),-duration $(DURATION))

soak:
ifeq ($(CLUSTER),1)
	$(call on_cluster,soak $(SOAK_FLAGS))
else
	go run ./test/soak $(SOAK_FLAGS)
endif

fuzz:
	test/fuzz.sh $(DURATION)
