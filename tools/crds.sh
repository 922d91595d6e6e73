#!/usr/bin/env bash
# Writes the custom resource definitions of package types to a directory, in place of what it holds.
set -euo pipefail
directory=${1:?give the directory to write}

rm -f "$directory"/*
go tool -modfile=tools/go.mod controller-gen crd paths=./types output:dir="$directory"

# Fission's files write null for "not set", which a server-side apply refuses unless the field is
# nullable. controller-gen would need a marker on every field. Those of spec and status are 16 deep.
for file in "$directory"/*; do
  awk '/^ +type: [a-z]+$/ && index($0, "type") > 16 { line = $0; sub(/type.*/, "nullable: true", line); print line } { print }' \
    "$file" >"$file.new"
  mv "$file.new" "$file"
done
