#!/usr/bin/env bash
# Prints VERSION,COMMIT,DATE of the checkout, for the programs to report.
# The version is the argument, else the commit's tag, else one made of the commit.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:-} commit='' date=''
if [[ -e .git ]]; then
  committed() { TZ=UTC git show --no-patch --no-show-signature --format=%cd --date="format-local:$1" HEAD; }
  commit=$(git rev-parse HEAD)
  date=$(committed %Y-%m-%dT%H:%M:%SZ)
  if [[ -z $version ]]; then
    version=$(git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null) || version=v0.0.0-$(committed %Y%m%d%H%M%S)-${commit:0:12}
    [[ -z $(git status --porcelain) ]] || version+=-dirty
  fi
fi
version=${version:-v0.0.0-devel}

# It also has to serve as a chart's version, an image's tag and a label's value.
number='(0|[1-9][0-9]*)'
if [[ ! $version =~ ^v$number\.$number\.$number(-[0-9A-Za-z]+([.-][0-9A-Za-z]+)*)?$ || ${#version} -gt 63 ]]; then
  echo "The version is '$version'; it must be like v1.2.3 or v1.2.3-rc.1, in at most 63 characters." >&2
  exit 1
fi
echo "$version,$commit,$date"
