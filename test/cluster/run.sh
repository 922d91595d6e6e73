#!/usr/bin/env bash
# Runs the tests that need Kubernetes or Docker, on a throw-away cluster. Needs root and Debian 12.
#
#   run.sh              up, images, test, and down however they end
#   run.sh up           install what is missing, and start the cluster and its Docker engine
#   run.sh images       build the images, and load them into the cluster as localhost/NAME:dev
#   run.sh run CMD...   run CMD where it reaches the cluster and nothing else, with kubectl and helm
#   run.sh test         run the tests
#   run.sh bench        take the cluster's performance figures
#   run.sh soak FLAG... soak the chart; the flags are those of test/soak
#   run.sh down         delete the cluster
#
# Or on a cluster of yours that does not have Fission. This needs Docker, kubectl and helm.
#
#   run.sh on CONTEXT REGISTRY   push the images to REGISTRY, test, and remove the CRDs
set -euo pipefail

self=$(realpath "$0")
here=$(dirname "$self")
root=$(realpath "$here/../..")
testcluster=$here/testcluster
export TESTCLUSTER_DIR=${TESTCLUSTER_DIR:-/var/tmp/testcluster}
export TESTCLUSTER_TOOLS=${TESTCLUSTER_TOOLS:-/var/tmp/testcluster-tools}

die() { echo "run.sh: $*" >&2; exit 1; }

# ---- On any cluster -------------------------------------------------------------------------

# build_images [MAKE_ARGUMENT...]
build_images() {
  make --no-print-directory images REGISTRY="$FISSION_TEST_REGISTRY" TAG="$FISSION_TEST_TAG" BUILD_FLAGS=--quiet "$@"

  # A runtime and builder that knows only Fission's protocols, and runs as root, as the stock images do.
  local context
  context=$(mktemp -d)
  CGO_ENABLED=0 GOOS=linux go build -o "$context/plainenv" ./test/cluster/plainenv
  cat >"$context/Dockerfile" <<END
FROM $(image binary-env)
USER 0:0
ENV FISSION_SECRETS_DIR= FISSION_CONFIGS_DIR=
COPY plainenv /
RUN ln -s /plainenv /builder
ENTRYPOINT ["/plainenv"]
END
  docker build --quiet --tag "$(image plain-env)" "$context"
  rm -r "$context"
}

image() { echo "$FISSION_TEST_REGISTRY/$1:$FISSION_TEST_TAG"; }
gotestsum() { go tool -modfile=tools/go.mod gotestsum "$@"; }
go_test() { gotestsum --format testname -- -tags cluster -count=1 -timeout 30m -p 1 "$@"; }

fission_crds() { kubectl get customresourcedefinitions --output name | sed -n '/\.fission\.io$/p'; }

# One package at a time, since each takes the whole cluster for its own.
run_tests() {
  local packages race=() scripts=TestScriptsOnACluster
  command -v "$(go env CC)" >/dev/null && race=(-race)
  mapfile -t packages < <(grep -rlx --include='*_test.go' '//go:build cluster' ./client ./internal | xargs -rn1 dirname | sort -u)
  ((${#packages[@]})) || die "no test in client or internal has the build tag cluster"
  go_test "${race[@]}" "${packages[@]}"
  go_test ./test/cluster
  grep -rq "^func $scripts(" test/e2e || die "test/e2e has no $scripts"
  go_test ./test/e2e -run "^$scripts\$"
  go_test ./test/compose
  # Last, and never on a user's cluster, since it kills the API server.
  [[ -z ${FISSION_TEST_CLUSTER_TOOL:-} ]] || go_test ./test/soak -run '^TestACluster'
}

show_pods() {
  local selector namespace pod
  kubectl get pods --all-namespaces --output wide
  kubectl get events --all-namespaces --field-selector type=Warning | tail -n 50
  for selector in app.kubernetes.io/{name,managed-by}=fission-bundle; do
    kubectl get pods --all-namespaces --selector "$selector" --no-headers --ignore-not-found |
      while read -r namespace pod _; do
        kubectl logs --namespace "$namespace" "$pod" --all-containers --prefix --tail 100 || true
      done
  done
}

# ---- On the throw-away cluster --------------------------------------------------------------

install_tools() {
  local scratch
  "$testcluster" install
  PATH=$PATH:/usr/sbin type dockerd mmdebstrap &>/dev/null && [[ -x $TESTCLUSTER_TOOLS/bin/docker-registry ]] && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -qq -y \
    --no-install-recommends docker.io mmdebstrap
  # Only unpacked, since installing it would start a registry on this machine's network.
  scratch=$(mktemp -d)
  chown _apt "$scratch"
  (cd "$scratch" && apt-get download -qq docker-registry && dpkg-deb --extract ./*.deb .)
  install "$scratch/usr/bin/docker-registry" "$TESTCLUSTER_TOOLS/bin/"
  rm -r "$scratch"
}

cmd_up() {
  install_tools
  "$testcluster" up
  "$testcluster" docker
  # Compose as "docker compose", and none of the user's own Docker settings.
  mkdir -p "$TESTCLUSTER_DIR/docker-client/cli-plugins"
  ln -sf "$TESTCLUSTER_TOOLS/bin/docker-compose" "$TESTCLUSTER_DIR/docker-client/cli-plugins/"
}

cmd_run() {
  (cd "$root" && go mod download)
  "$testcluster" run env GOPROXY=off DOCKER_CONFIG="$TESTCLUSTER_DIR/docker-client" \
    FISSION_TEST_KUBECONFIG="$TESTCLUSTER_DIR/kubeconfig" FISSION_TEST_REGISTRY=localhost FISSION_TEST_TAG=dev \
    FISSION_TEST_CLUSTER_TOOL="$testcluster" \
    GO_BASE=stand-in/go BINARY_BASE=stand-in/busybox NODE_BASE=stand-in/debian PYTHON_BASE=stand-in/debian "$@"
}

cmd_images() {
  "$here/bases.sh" assemble
  cmd_run "$self" _load_images
}

load_images() {
  local name names=()
  "$here/bases.sh" import
  build_images
  for name in fission-bundle {node,python,binary,go,static,plain}-env {node,python,binary,go}-builder; do names+=("$(image "$name")"); done
  docker save "${names[@]}" | "$testcluster" load -
}

cmd_test() {
  gotestsum --version >/dev/null # Downloads it, while there is a network.
  cmd_run "$self" _run_tests
}

cmd_bench() { cmd_run go run ./test/bench "$@" cluster; }
cmd_soak() { cmd_run go run ./test/soak -cluster "$@"; }
cmd_down() { "$testcluster" down; }

cmd_all() {
  trap '(($? == 0)) || cmd_run "$self" _show_pods || true; cmd_down' EXIT
  cmd_up
  cmd_images
  cmd_test
}

# ---- On a cluster that the user names -------------------------------------------------------

cmd_on() {
  [[ $# == 2 && $1 && $2 ]] ||
    die "name both a kube context and a registry that it can pull from: make test-cluster KUBE_CONTEXT=name REGISTRY=prefix"
  local crds
  # A new tag each time, or nodes would keep the images of the last run.
  FISSION_TEST_TAG=test-$(date +%s)
  FISSION_TEST_KUBECONFIG=$(mktemp)
  trap 'rm "$FISSION_TEST_KUBECONFIG"' EXIT
  kubectl config view --context "$1" --minify --flatten >"$FISSION_TEST_KUBECONFIG"
  export KUBECONFIG=$FISSION_TEST_KUBECONFIG FISSION_TEST_KUBECONFIG FISSION_TEST_REGISTRY=${2%/} FISSION_TEST_TAG

  crds=$(fission_crds)
  [[ -z $crds ]] || die "the cluster of context $1 has Fission's CRDs, and the tests would delete its resources; use another cluster"
  trap '(($? == 0)) || show_pods || true; fission_crds | xargs -r kubectl delete || true; rm "$FISSION_TEST_KUBECONFIG"' EXIT
  build_images PUSH=1
  docker push --quiet "$(image plain-env)"
  run_tests
}

[[ ${1:-} == run ]] || cd "$root"
case ${1:-all} in
all | up | images | run | test | bench | soak | down | on) "cmd_${1:-all}" "${@:2}" ;;
_load_images | _run_tests | _show_pods) "${1#_}" ;; # The steps that cmd_run takes into the cluster's network.
*)
  sed -n '2,15s/^# \?//p' "$self" >&2
  exit 2
  ;;
esac
