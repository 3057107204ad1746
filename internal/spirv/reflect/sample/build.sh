#!/usr/bin/env bash
# Generates the modules.
set -euo pipefail

glsl() { glslangValidator --quiet -V -o "$1_gen.spv" "${@:2}"; }

glsl saxpy --target-env vulkan1.0 saxpy.comp
glsl saxpy_stripped --target-env vulkan1.1 -g0 saxpy.comp
glsl saxpy_debug --target-env vulkan1.2 -gV saxpy.comp
glsl sum --target-env vulkan1.3 sum.comp
for name in count image layouts medley pointers; do
	glsl $name --target-env vulkan1.2 $name.comp
done
glsl medley_optimized --target-env vulkan1.2 -g0 medley.comp
spirv-opt -O medley_optimized_gen.spv -o medley_optimized_gen.spv
spirv-as --target-env spv1.0 clspv.spvasm -o clspv_gen.spv
spirv-as --target-env spv1.5 slang.spvasm -o slang_gen.spv

for module in *_gen.spv; do
	spirv-val --target-env vulkan1.3 --scalar-block-layout "$module"
done
