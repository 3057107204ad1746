#version 460
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 256) in;
layout(constant_id = 0) const uint k = 0;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Args { Words dst, src; uint n; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n) dst.at[i] = 3 * src.at[n - 1 - i] + k;
}
