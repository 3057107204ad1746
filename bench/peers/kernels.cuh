// The plain kernels. Each is its Go twin, line for line.
#pragma once

#include <algorithm>
#include <cstdint>

#include "peer.cuh"

template <class T>
T *as(void *array) { return static_cast<T *>(array); }

const dim3 block2D(32, 8);

inline dim3 blocks2D(int side) { return dim3((side + block2D.x - 1) / block2D.x, (side + block2D.y - 1) / block2D.y); }

__global__ void stencil(float *__restrict__ out, const float *__restrict__ in, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  int i = y * width + x;
  if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
    out[i] = in[i];
    return;
  }
  out[i] = in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width] - 4 * in[i]);
}

Work stencilPeer(int side, const Arrays &a) {
  return [=] { stencil<<<blocks2D(side), block2D>>>(as<float>(a[0]), as<float>(a[1]), side, side); };
}

constexpr int blurRadius = 2;

__global__ void blur(uchar4 *__restrict__ out, const uchar4 *__restrict__ in, const float *__restrict__ weights, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float r = 0, g = 0, b = 0, a = 0;
  for (int dy = -blurRadius; dy <= blurRadius; dy++) {
    for (int dx = -blurRadius; dx <= blurRadius; dx++) {
      uchar4 p = in[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
      float w = weights[(dy + blurRadius) * (2 * blurRadius + 1) + dx + blurRadius];
      r += w * p.x;
      g += w * p.y;
      b += w * p.z;
      a += w * p.w;
    }
  }
  out[y * width + x] = make_uchar4(r + 0.5f, g + 0.5f, b + 0.5f, a + 0.5f);
}

Work blurPeer(int side, const Arrays &a) {
  return [=] { blur<<<blocks2D(side), block2D>>>(as<uchar4>(a[0]), as<uchar4>(a[1]), as<float>(a[2]), side, side); };
}

__global__ void mandelbrot(int *__restrict__ counts, int width, int height, int limit, float scale) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= width || row >= height) return;
  float cx = column * scale - 2, cy = row * scale - 1.5f, x = 0, y = 0;
  int n = 0;
  for (; n < limit && x * x + y * y <= 4; n++) {
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  counts[row * width + column] = n;
}

Work mandelbrotPeer(int side, const Arrays &a) {
  return [=] { mandelbrot<<<blocks2D(side), block2D>>>(as<int>(a[0]), side, side, 256, 3.0f / side); };
}

__device__ float cumulativeNormal(float d) {
  float k = 1 / (1 + 0.2316419f * fabsf(d));
  float tail = 0.39894228f * expf(-0.5f * d * d) * k *
               (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  return d > 0 ? 1 - tail : tail;
}

__global__ void blackScholes(int n, float2 *__restrict__ out, const float *__restrict__ spot, const float *__restrict__ strike,
                             const float *__restrict__ years, float r, float v) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float s = spot[i], k = strike[i], t = years[i];
  float spread = v * sqrtf(t);
  float d1 = (logf(s / k) + (r + 0.5f * v * v) * t) / spread;
  float n1 = cumulativeNormal(d1), n2 = cumulativeNormal(d1 - spread);
  float discounted = k * expf(-r * t);
  out[i] = make_float2(s * n1 - discounted * n2, discounted * (1 - n2) - s * (1 - n1));
}

Work blackScholesPeer(int n, const Arrays &a) {
  return [=] {
    blackScholes<<<blocksFor(n), blockSize>>>(n, as<float2>(a[0]), as<float>(a[1]), as<float>(a[2]), as<float>(a[3]), 0.02f, 0.3f);
  };
}

__global__ void histogram(int n, unsigned *__restrict__ counts, const uint8_t *__restrict__ data) {
  __shared__ unsigned local[256];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&local[data[i]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], local[threadIdx.x]);
}

Work histogramPeer(int n, const Arrays &a) {
  return [=] { histogram<<<std::min(blocksFor(n), 2048), blockSize>>>(n, as<unsigned>(a[0]), as<uint8_t>(a[1])); };
}

constexpr int matmulTile = 16;

__global__ void matmul(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b, int n) {
  __shared__ float tileA[matmulTile][matmulTile], tileB[matmulTile][matmulTile];
  int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * matmulTile + x, row = blockIdx.y * matmulTile + y;
  float sum = 0;
  for (int start = 0; start < n; start += matmulTile) {
    tileA[y][x] = a[row * n + start + x];
    tileB[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < matmulTile; k++) sum += tileA[y][k] * tileB[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

Work matmulPeer(int n, const Arrays &a) {
  dim3 blocks(n / matmulTile, n / matmulTile), block(matmulTile, matmulTile);
  return [=] { matmul<<<blocks, block>>>(as<float>(a[0]), as<float>(a[1]), as<float>(a[2]), n); };
}

__global__ void spmv(int n, float *__restrict__ y, const int *__restrict__ starts, const int *__restrict__ columns,
                     const float *__restrict__ values, const float *__restrict__ x) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0;
  for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
  y[row] = sum;
}

Work spmvPeer(int n, const Arrays &a) {
  return [=] { spmv<<<blocksFor(n), blockSize>>>(n, as<float>(a[0]), as<int>(a[1]), as<int>(a[2]), as<float>(a[3]), as<float>(a[4])); };
}

__global__ void hash64(int n, uint64_t *__restrict__ out, const uint64_t *__restrict__ in) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  uint64_t x = in[i] + 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  out[i] = x ^ x >> 31;
}

Work hashPeer(int n, const Arrays &a) {
  return [=] { hash64<<<blocksFor(n), blockSize>>>(n, as<uint64_t>(a[0]), as<uint64_t>(a[1])); };
}
