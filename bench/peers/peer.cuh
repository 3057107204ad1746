// What a peer function is made of.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

// Arrays holds the device's copies of a problem's arrays.
using Arrays = std::vector<void *>;

// Work starts a problem's work once, and does not wait for it.
using Work = std::function<void()>;

// A Peer prepares the work of a row at size n.
using Peer = Work (*)(int n, const Arrays &arrays);

constexpr int blockSize = 256;

inline int blocksFor(int n) { return (n + blockSize - 1) / blockSize; }

[[noreturn]] inline void fail(const char *what, const char *why) {
  fprintf(stderr, "cuda-peer: %s: %s\n", what, why);
  exit(1);
}

#define CHECK(call)                                                     \
  do {                                                                  \
    cudaError_t status = (call);                                        \
    if (status != cudaSuccess) fail(#call, cudaGetErrorString(status)); \
  } while (0)
