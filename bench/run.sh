#!/bin/sh
# Usage: [WEFT_BENCH_DIR=DIR] bench/run.sh [-backends cuda,vulkan] [ROW...]
# Prints a line for each row and backend: row, backend, Weft's figure, the peer's, unit, ratio.
set -eu

bench=$(dirname "$0")
dir=${WEFT_BENCH_DIR:-$bench/bin}
if [ ! -x "$dir/bench" ]; then
	echo "$dir/bench is missing: run $bench/build.sh $dir" >&2
	exit 1
fi

# The peer is compiled here, for this machine's card.
peer=$dir/cuda-peer
if [ ! -x "$peer" ] || [ -n "$(find "$bench/peers" -type f -newer "$peer")" ]; then
	nvcc -O3 -arch=native -o "$peer" "$bench/peers/main.cu" >&2
fi
exec "$dir/bench" -peers "$dir" "$@"
