#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require

// Each item counts the items of its subgroup.
layout(local_size_x = 128) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Args { Words x; uint one; };

void main() { x.at[gl_GlobalInvocationID.x] = uint(subgroupAdd(uint64_t(one))); }
