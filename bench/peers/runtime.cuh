// Launches and copies.
#pragma once

#include <cstdint>
#include <memory>

#include "peer.cuh"

constexpr int chainItems = 1024;

template <uint32_t k> __global__ void linkKernel(uint32_t *__restrict__ dst, const uint32_t *__restrict__ src, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) dst[i] = 3 * src[n - 1 - i] + k;
}

inline cudaStream_t newStream() {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaDeviceSynchronize());  // The arrays may still be on their way.
  return stream;
}

template <bool wait> Work chainPeer(int length, const Arrays &arrays) {
  auto a = static_cast<uint32_t *>(arrays[0]), b = static_cast<uint32_t *>(arrays[1]);
  cudaStream_t stream = newStream();
  return [=] {
    for (int left = length - 1; left >= 0; left--) {
      if (left % 2 == 0) {
        linkKernel<1><<<blocksFor(chainItems), blockSize, 0, stream>>>(a, b, chainItems);
      } else {
        linkKernel<2><<<blocksFor(chainItems), blockSize, 0, stream>>>(b, a, chainItems);
      }
    }
    if (wait) CHECK(cudaStreamSynchronize(stream));
  };
}

Work uploadPeer(int n, const Arrays &arrays) {
  auto host = std::make_shared<std::vector<char>>(n);
  CHECK(cudaMemcpy(host->data(), arrays[1], n, cudaMemcpyDeviceToHost));
  return [=] { CHECK(cudaMemcpy(arrays[0], host->data(), n, cudaMemcpyHostToDevice)); };
}

Work downloadPeer(int n, const Arrays &arrays) {
  auto host = std::make_shared<std::vector<char>>(n);
  auto checked = std::make_shared<bool>(false);
  return [=] {
    CHECK(cudaMemcpy(host->data(), arrays[1], n, cudaMemcpyDeviceToHost));
    if (!*checked) CHECK(cudaMemcpy(arrays[0], host->data(), n, cudaMemcpyHostToDevice));
    *checked = true;
  };
}

// boxPeer packs a cube's first face across an axis, or with axis -1 its interior.
template <int axis> Work boxPeer(int side, const Arrays &arrays) {
  size_t skip = axis < 0, size[3];
  for (int i = 0; i < 3; i++) size[i] = i == axis ? 1 : side - 2 * skip;
  cudaMemcpy3DParms p = {};
  p.srcPtr = make_cudaPitchedPtr(arrays[1], side * sizeof(float), side * sizeof(float), side);
  p.srcPos = make_cudaPos(skip * sizeof(float), skip, skip);
  p.dstPtr = make_cudaPitchedPtr(arrays[0], size[0] * sizeof(float), size[0] * sizeof(float), size[1]);
  p.extent = make_cudaExtent(size[0] * sizeof(float), size[1], size[2]);
  p.kind = cudaMemcpyDeviceToDevice;
  cudaStream_t stream = newStream();
  return [=] { CHECK(cudaMemcpy3DAsync(&p, stream)); };
}
