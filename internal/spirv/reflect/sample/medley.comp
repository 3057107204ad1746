#version 450
// Many kinds of instruction and control flow, for the checker. Item 0 leaves 1 to 5 in results.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 1) in;

layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) buffer Scratch { uint words[]; };
shared uint total;
struct Pair { float a[2]; ivec2 b; };

int classify(int64_t n) {
	int r = 0;
	switch (int(n % 5)) {
	case 0: r += 1;
	case 1: r += 2; break;
	case 2: if (n > 10) { break; } return -1;
	default: r = 7;
	}
	return r;
}

void step(inout int n, out bool done) {
	n = n % 2 == 0 ? n >> 1 : 3 * n + 1;
	done = n == 1 || n < 0 && results.length() > 0;
}

void main() {
	int zero = int(gl_GlobalInvocationID.x), n = 2 + zero, steps = 0;
	bool done;
	do {
		step(n, done);
		if (++steps > 100) { break; }
		for (int i = 0; i < steps; i++) {
			if (i == zero) { continue; }
			words[i & 1] ^= bitfieldExtract(uint(n), 1, 3);
		}
	} while (!done);
	results[0] = steps;
	results[1] = classify(int64_t(zero) + 1);

	Pair p = Pair(float[](1.5, 2), ivec2(zero, 3));
	mat2x3 m = outerProduct(vec3(1, zero, 2), vec2(p.a[zero], 1));
	vec2 v = vec3(2, 0, zero) * m + inverse(transpose(m) * m + mat2(1)) * vec2(zero);
	float whole;
	int exponent;
	results[2] = int(round(v.x + modf(float(zero), whole) + frexp(float(zero), exponent)));
	results[3] = int(dot(unpackHalf2x16(packHalf2x16(v.yx)), vec2(2, zero))) + int(int8_t(zero)) + int(float16_t(zero));

	total = 0;
	barrier();
	uint carry;
	atomicAdd(total, uaddCarry(subgroupAdd(4u), subgroupBallotBitCount(subgroupBallot(subgroupAll(zero == 0))), carry));
	atomicCompSwap(words[0], 0, clamp(carry, 0, 1));
	memoryBarrierShared();
	results[4] = any(lessThan(p.b, ivec2(1))) ? int(total) : findMSB(total);
}
