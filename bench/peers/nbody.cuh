#pragma once

#include "peer.cuh"

constexpr float softening = 1e-4f;

// pull adds to a the acceleration that other gives self. A body's w is its mass.
template <bool exact>
__device__ __forceinline__ float3 pull(float3 a, float4 self, float4 other) {
  float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
  float squared = softening + dx * dx + dy * dy + dz * dz;
  float inverse = exact ? 1.0f / sqrtf(squared) : rsqrtf(squared);
  float s = other.w * inverse * inverse * inverse;
  return make_float3(a.x + dx * s, a.y + dy * s, a.z + dz * s);
}

// nbodyTiled needs n to be a multiple of blockSize.
__global__ void nbodyTiled(int n, float3 *__restrict__ accelerations, const float4 *__restrict__ bodies) {
  __shared__ float4 tile[blockSize];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 self = bodies[i];
  float3 a = make_float3(0, 0, 0);
  for (int start = 0; start < n; start += blockSize) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
#pragma unroll 32
    for (int j = 0; j < blockSize; j++) a = pull<false>(a, self, tile[j]);
    __syncthreads();
  }
  accelerations[i] = a;
}

template <bool exact>
__global__ void nbodyPlain(int n, float3 *__restrict__ accelerations, const float4 *__restrict__ bodies) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 self = bodies[i];
  float3 a = make_float3(0, 0, 0);
  for (int j = 0; j < n; j++) a = pull<exact>(a, self, bodies[j]);
  accelerations[i] = a;
}

template <void (*kernel)(int, float3 *, const float4 *)>
Work nbodyPeer(int n, const Arrays &arrays) {
  auto accelerations = static_cast<float3 *>(arrays[0]);
  auto bodies = static_cast<const float4 *>(arrays[1]);
  return [=] { kernel<<<blocksFor(n), blockSize>>>(n, accelerations, bodies); };
}
