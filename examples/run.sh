#!/bin/sh
# Runs the platform until it is interrupted, and deploys an example on it.
# Arguments go to fission-bundle. Name a data directory with FISSION_DATA_DIR, which the CLI reads too.
set -eu
cd "$(dirname "$0")/.."
unset FISSION_URL FISSION_DEFAULT_NAMESPACE

deploy() {
  until report=$(bin/fission check 2>/dev/null); do
    kill -0 $$ 2>/dev/null || return 0 # The bundle has failed, and has said why.
  done
  bin/fission env get --name binary >/dev/null 2>&1 ||
    bin/fission env create --name binary --image binary
  bin/fission fn getmeta --name example >/dev/null 2>&1 ||
    bin/fission fn create --name example --env binary --code examples/binary/hello.sh --url /example --method GET,POST
  cat <<END

The platform is running; Ctrl-C stops it. In another terminal, try:

    curl $(echo "$report" | sed -n 's/^Router: *//p')/example
    bin/fission fn list

END
}

deploy &
exec bin/fission-bundle "$@"
