#!/usr/bin/env bash
# Stand-ins for the Dockerfile's base images, for a Docker engine that can pull nothing.
#
#   bases.sh assemble   make their files, from Debian's packages, npm and this machine's Go
#   bases.sh import     give them to the Docker engine, as stand-in/{busybox,debian,go}
#
# Both skip what is already done. The files are kept in FISSION_TEST_CACHE.
set -euo pipefail
cd "$(dirname "$0")/../.."

cache=${FISSION_TEST_CACHE:-/var/tmp/fission-test-cache}
path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# refresh NAME INPUTS runs assemble_NAME on the directory of that stand-in, unless neither INPUTS
# nor that function has changed since it last did.
refresh() {
  local name=$1 digest
  digest=$({ echo "$2" && declare -f "assemble_$name"; } | sha256sum | cut -c-16)
  [[ $(cat "$cache/$name.digest" 2>/dev/null) != "$digest" ]] || return 0
  echo "Assembling the stand-in base image $name"
  rm -f "$cache/$name.digest"
  "assemble_$name" "$cache/$name"
  echo "$digest" >"$cache/$name.digest"
}

# For Alpine, whose shell and commands are BusyBox's too.
assemble_busybox() {
  local root=$1 applet
  install -D "$(command -v busybox)" "$root/bin/busybox"
  install -d -m 1777 "$root/tmp"
  for applet in $(busybox --list | grep -vx busybox); do
    ln -sf busybox "$root/bin/$applet"
  done
}

# For both Python and Node.js, with all that the Dockerfile would install from the network.
assemble_debian() {
  local root=$1
  rm -rf --one-file-system "$root"
  unshare --mount mmdebstrap --quiet --variant=essential \
    --include=nodejs,python3-pip,python3-dateutil,python3-flask,python3-httplib2,python3-redis,python3-requests \
    --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*' \
    bookworm "$root" </dev/null
  # Debian's npm is 400 packages. The registry's is one.
  mkdir "$root/usr/local/lib/npm"
  tar -C "$root/usr/local/lib/npm" --strip-components=1 -xf "$root/tmp/$(cd "$root/tmp" && npm pack --silent npm@10.9.2)"
  rm "$root"/tmp/npm-*.tgz
  ln -s ../lib/npm/bin/npm-cli.js "$root/usr/local/bin/npm"
}

dependencies() {
  CGO_ENABLED=0 go list -deps -f '{{if not (and .Module .Module.Main)}}{{.ImportPath}}{{end}}' .
}

# The toolchain, the modules, and a build cache that holds everything but our own packages.
# With -trimpath, as in the Dockerfile, that cache is good wherever the source is.
assemble_go() {
  local root=$1 downloads packages
  assemble_busybox "$root"
  install -D -m 644 {,"$root"}/etc/ssl/certs/ca-certificates.crt
  rm -rf "$root/usr/local/go" "$root/root/go"
  mkdir -p "$root/usr/local/go"
  cp -RL "$(go env GOROOT)"/{VERSION,go.env,bin,lib,pkg,src} "$root/usr/local/go"
  go mod download
  downloads=$(go env GOMODCACHE)/cache/download
  GOMODCACHE=$root/root/go/pkg/mod GOPROXY=file://$downloads go mod download -modcacherw
  mapfile -t packages < <(dependencies)
  GOCACHE=$root/root/.cache/go-build CGO_ENABLED=0 go build -trimpath "${packages[@]}"
}

cmd_assemble() {
  refresh busybox "$(busybox | head -1)"
  refresh debian ""
  refresh go "$(go version && cat go.mod && dependencies)"
}

cmd_import() {
  local name image
  for name in busybox debian go; do
    image=stand-in/$name:$(<"$cache/$name.digest")
    docker image inspect "$image" &>/dev/null ||
      tar -C "$cache/$name" -c . |
      docker import --change "ENV HOME=/root PATH=/usr/local/go/bin:$path" - "$image" >/dev/null
    docker tag "$image" "stand-in/$name"
  done
}

case ${1:-} in
assemble | import)
  # Clusters that run side by side share the cache.
  mkdir -p "$cache"
  exec 9>"$cache/lock"
  flock 9
  "cmd_$1"
  ;;
*)
  sed -n '2,7s/^# \?//p' "$0" >&2
  exit 2
  ;;
esac
