#pragma once

#include "peer.cuh"

__global__ void saxpy(int n, float *__restrict__ y, const float *__restrict__ x, float a) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

Work saxpyPeer(int n, const Arrays &arrays) {
  auto y = static_cast<float *>(arrays[0]);
  auto x = static_cast<const float *>(arrays[1]);
  return [=] { saxpy<<<blocksFor(n), blockSize>>>(n, y, x, 2.0f); };
}
