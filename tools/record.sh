#!/usr/bin/env bash
# Has the tests that check a record write it.
#
#   references  rewrites docs/reference and the OpenAPI document
#   baseline    adds what is new to test/compat/baseline; it removes nothing, and fails on a break
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1:-} in
  references) tests=TestReferenceOf ;;
  baseline) tests=TestBaselineOf ;;
  *) echo "Usage: $0 references|baseline" >&2; exit 2 ;;
esac
FISSION_TEST_RECORD=$1 CGO_ENABLED=0 go test -count=1 -run "^$tests" . ./cmd/fission/internal/app ./internal/roles/apiserver ./test/compat
