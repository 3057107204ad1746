#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 4) in;

layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer ConstFloats { float at[]; };
layout(push_constant) uniform Push { Floats dst; ConstFloats src; uint n; };

void main() {
	uint i = gl_GlobalInvocationID.x;
	if (i < n) {
		dst.at[i] = 2 * src.at[i];
	}
}
