#version 450
// Sets with a gap between them, a uniform block, padding, a header and two views of one binding.
layout(local_size_x = 1) in;

struct Body { vec3 position; uint id; };

layout(set = 0, binding = 3) buffer Bodies { Body data[]; } bodies;
layout(set = 0, binding = 5) readonly buffer Moves { vec3 moves[]; };
layout(set = 2, binding = 0) uniform Settings { float step; uint first; } settings;
layout(set = 2, binding = 1) buffer Log { uint count; uint ids[]; } log;
layout(set = 2, binding = 2) readonly buffer Scales { float scales[]; };
layout(set = 2, binding = 2) readonly buffer Signs { int signs[]; };
layout(set = 2, binding = 7) buffer Unused { float unused[]; };
layout(push_constant) uniform Push { vec3 wind; layout(offset = 32) mat2 turn; };

void main() {
	uint i = gl_GlobalInvocationID.x;
	vec3 p = bodies.data[i].position + settings.step * scales[i] * moves[i] + wind;
	bodies.data[i].position = vec3(turn * p.xy, signs[i] < 0 ? -p.z : p.z);
	bodies.data[i].id = settings.first + i;
	log.ids[atomicAdd(log.count, 1)] = i;
}
