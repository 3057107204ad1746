#!/bin/sh
# Usage: bench/build.sh [DIR]
# Builds all that needs Go into DIR, so that run.sh works on a machine without it.
set -eu

bench=$(dirname "$0")
dir=${1:-${WEFT_BENCH_DIR:-$bench/bin}}
mkdir -p "$dir"
dir=$(cd "$dir" && pwd)
CGO_ENABLED=0 go build -C "$bench" -ldflags=-s -o "$dir/bench" .

# The Vulkan peer is built here too, because few machines with a GPU have Vulkan's headers.
if ! { glslangValidator --quiet -V --target-env vulkan1.2 --vn linkCode -o "$dir/link.h" "$bench/peers/link.comp" &&
	cc -O2 -I "$dir" -o "$dir/vulkan-peer" "$bench/peers/vulkan.c" -lvulkan; }; then
	echo "no Vulkan peer, so the rows record and round-trip will fail on vulkan" >&2
fi
