#!/usr/bin/env bash
# Writes a release: an archive of both programs for each platform, the packaged chart, and SHA256SUMS.
# One commit and one Go version always give the same bytes.
#
#   VERSION    default: see stamp.sh
#   PLATFORMS  default: linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
#   DIST       the directory to write; default: dist
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C
umask 022

out=${DIST:-dist}
stamp=$(tools/stamp.sh "${VERSION:-}")
IFS=, read -r version _ date <<<"$stamp"

tar=$(command -v gtar || command -v tar)
if [[ $("$tar" --version) != *GNU* ]]; then
  echo "Reproducible archives need GNU tar, as tar or gtar." >&2
  exit 1
fi

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir "$work/release"

# pack DIRECTORY FILE leaves out all that differs between machines: owners, times, order and the umask.
pack() {
  TAR_OPTIONS='' "$tar" --create --directory "$work" --format=ustar --sort=name --mtime="${date:-@0}" \
    --owner=0 --group=0 --numeric-owner --mode='a-s,u=rwX,go=rX' "$1" | GZIP='' gzip --no-name >"$work/release/$2"
}

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
  name=fission-bundle-$version-${platform/\//-}
  echo "Building $name" >&2
  # GOFLAGS is never empty here, since that would leave the user's own in force.
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} GOAMD64=v1 GOARM64=v8.0 GOWORK=off GOFLAGS=-trimpath \
    go build -buildvcs=false -ldflags="-s -w -X example.com/fission-bundle/internal/version.stamp=$stamp" -o "$work/$name/" . ./cmd/fission
  cp -R README.md docs "$work/$name"
  [[ $platform != linux/* ]] || cp -R packaging "$work/$name"
  pack "$name" "$name.tar.gz"
done

# A packaged chart is such an archive too. Its appVersion is the tag of the images that it runs.
cp -R charts/fission-bundle "$work"
sed -e "s/^version: .*/version: ${version#v}/" -e "s/^appVersion: .*/appVersion: $version/" \
  charts/fission-bundle/Chart.yaml >"$work/fission-bundle/Chart.yaml"
pack fission-bundle "fission-bundle-${version#v}.tgz"

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)
(cd "$work/release" && "${sha256[@]}" fission-bundle-* >SHA256SUMS)

mkdir -p "$out"
rm -f "$out"/fission-bundle-*.tar.gz "$out"/fission-bundle-*.tgz
mv "$work/release"/* "$out"
cat "$out/SHA256SUMS"
