#version 450
#extension GL_EXT_buffer_reference : require

// x[i] = 3*x[i] + k, so that the order of dispatches shows in the result.
layout(local_size_x = 64) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Args { Words x; uint k; };

void main() {
	uint i = gl_GlobalInvocationID.x;
	x.at[i] = 3 * x.at[i] + k;
}
