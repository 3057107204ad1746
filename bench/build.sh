#!/bin/sh
# Usage: bench/build.sh [DIR]
# Builds all that needs Go into DIR, so that run.sh works on a machine without it.
set -eu

bench=$(dirname "$0")
dir=${1:-${WEFT_BENCH_DIR:-$bench/bin}}
mkdir -p "$dir"
dir=$(cd "$dir" && pwd)
CGO_ENABLED=0 go build -C "$bench" -ldflags=-s -o "$dir/bench" .
