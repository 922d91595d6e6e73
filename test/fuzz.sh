#!/bin/sh
# Runs every fuzz target for TIME each, or only those whose package or name matches PATTERN.
#
#   test/fuzz.sh [TIME [PATTERN]]    TIME is such as 30s, the default, or 5m
#
# Go keeps a failing input in the package's testdata/fuzz; commit it with the fix. The runtimes' fuzzers print theirs.
set -eu
cd "$(dirname "$0")/.."
time=${1:-30s} pattern=${2:-.} failed=

targets=$(grep -rEo --include='*_test.go' '^func Fuzz[[:alnum:]]*' bundle client cmd environments internal types | sed 's|/[^/]*:func |:|' | sort)
chosen=$(printf '%s\nenvironments:node\nenvironments:python\n' "$targets" | grep -E "$pattern") || {
	echo "no fuzz target matches $pattern" >&2
	exit 2
}
for target in $chosen; do
	package=./${target%:*} name=${target#*:}
	echo "== $target"
	case $name in
	Fuzz*) go test "$package" -run '^$' -fuzz "^$name\$" -fuzztime "$time" -fuzzminimizetime 100x ;;
	*) go test "$package" -count 1 -timeout 0 -v -run "^TestMutatedInput\$/^$name\$" -mutate "$time" ;;
	esac || failed="$failed $target"
done
if [ -n "$failed" ]; then
	echo "failed:$failed" >&2
	exit 1
fi
