#!/bin/sh
# Runs the platform until it is interrupted, and deploys an example on it.
# Arguments go to fission-bundle. Name a data directory with FISSION_DATA_DIR, which the CLI reads too.
set -eu
cd "$(dirname "$0")/.."
unset FISSION_URL FISSION_DEFAULT_NAMESPACE FISSION_KUBE_CONTEXT

# The bundle takes this script's process id. If it fails, it says why.
running() { kill -0 $$ 2>/dev/null; }

deploy() {
  export KUBECONFIG=/dev/null # Or, until the bundle is serving, the CLI would turn to the user's cluster.
  until report=$(bin/fission check 2>/dev/null); do
    running || return 0
  done
  bin/fission env get --name binary >/dev/null 2>&1 ||
    bin/fission env create --name binary --image binary
  bin/fission fn getmeta --name example >/dev/null 2>&1 ||
    bin/fission fn create --name example --env binary --code examples/binary/hello.sh
  bin/fission route get --name example >/dev/null 2>&1 ||
    bin/fission route create --name example --function example --url /example --method GET,POST
  running || return 0 # What answered was another bundle, which holds the data directory.
  cat <<END

The platform is running; Ctrl-C stops it. In another terminal, try:

    curl $(echo "$report" | sed -n 's/^Router: *//p')/example
    bin/fission fn list

END
}

deploy &
exec bin/fission-bundle "$@"
