#version 450
layout(local_size_x = 8) in;
layout(binding = 0, r32f) uniform writeonly image2D picture;

void main() { imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(1)); }
