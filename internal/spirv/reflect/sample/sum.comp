#version 450
// Each group sums its part of x. Constants give the group's size and that of the tile.
layout(local_size_x = 8, local_size_x_id = 0) in;
layout(constant_id = 1) const int perItem = 1;
layout(constant_id = 2) const float scale = 1;
layout(constant_id = 3) const bool negate = false;

layout(binding = 0) writeonly buffer Sums { float sums[]; };
layout(binding = 1) readonly buffer X { float x[]; };

const int tileSize = int(gl_WorkGroupSize.x) * perItem;
shared float tile[tileSize];

void main() {
	for (uint i = gl_LocalInvocationID.x; i < tileSize; i += gl_WorkGroupSize.x) {
		tile[i] = x[gl_WorkGroupID.x * tileSize + i];
	}
	barrier();
	if (gl_LocalInvocationID.x == 0) {
		float sum = 0;
		for (int i = 0; i < tileSize; i++) {
			sum += tile[i];
		}
		sums[gl_WorkGroupID.x] = scale * (negate ? -sum : sum);
	}
}
