#version 450
#pragma use_vulkan_memory_model
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_KHR_memory_scope_semantics : require

// Adds k to each field, through a different optional feature.
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 8) buffer Fields {
	double f64;
	uint64_t u64;
	float f32;
	uint16_t u16;
	uint8_t u8;
};
layout(push_constant) uniform Args { Fields x; uint k; };

void main() {
	x.f64 += double(k);
	atomicAdd(x.u64, uint64_t(k), gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
	atomicAdd(x.f32, float(k));
	x.u16 += uint16_t(k);
	x.u8 += uint8_t(k);
}
