// CUB's side of the rows in ../algo.go.
#pragma once

#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "peer.cuh"

// withTemporary allocates what a CUB call asks for once, outside the timing.
template <class Call>
Work withTemporary(const Arrays &arrays, Call call) {
  auto dst = static_cast<uint32_t *>(arrays[0]);
  auto src = static_cast<const uint32_t *>(arrays[1]);
  void *temporary = nullptr;
  size_t bytes = 0;
  CHECK(call(temporary, bytes, src, dst));
  CHECK(cudaMalloc(&temporary, bytes));
  return [=]() mutable { CHECK(call(temporary, bytes, src, dst)); };
}

Work sumPeer(int n, const Arrays &arrays) {
  return withTemporary(arrays, [=](void *temporary, size_t &bytes, const uint32_t *src, uint32_t *dst) {
    return cub::DeviceReduce::Sum(temporary, bytes, src, dst, n);
  });
}

Work scanPeer(int n, const Arrays &arrays) {
  return withTemporary(arrays, [=](void *temporary, size_t &bytes, const uint32_t *src, uint32_t *dst) {
    return cub::DeviceScan::InclusiveSum(temporary, bytes, src, dst, n);
  });
}

Work sortPeer(int n, const Arrays &arrays) {
  return withTemporary(arrays, [=](void *temporary, size_t &bytes, const uint32_t *src, uint32_t *dst) {
    return cub::DeviceRadixSort::SortKeys(temporary, bytes, src, dst, n);
  });
}
