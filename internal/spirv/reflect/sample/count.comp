#version 450
// Every item counts itself, with no guard for the end of the buffer.
layout(local_size_x = 4, local_size_y = 2) in;

layout(binding = 0) buffer Counts { uint counts[]; };

void main() {
	uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize, at = gl_GlobalInvocationID;
	counts[at.x + size.x * (at.y + size.y * at.z)] += 1;
}
