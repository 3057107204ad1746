#!/bin/sh
# Rebuilds the modules beside their sources, as SPIR-V 1.3 like the compiler's.
set -e
cd "$(dirname "$0")"
for source in *.comp; do
	glslangValidator --quiet --target-env vulkan1.1 -e weft_kernel --source-entrypoint main "$source" -o "${source%.comp}.spv"
done
