// The CUDA C side of every row, driven by ../peer.go:
//
//   cuda-peer ROW SIZE BYTES...
//
// It reads an array of each length in BYTES from standard input, does the row's work
// once, and writes the first array to standard output. Then, for each int64 that it
// reads, it does the work that many times and writes the seconds taken as a double.

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "algo.cuh"
#include "kernels.cuh"
#include "nbody.cuh"
#include "peer.cuh"
#include "runtime.cuh"
#include "saxpy.cuh"

const std::map<std::string, Peer> peers = {
    {"saxpy", saxpyPeer},
    {"nbody", nbodyPeer<nbodyTiled>},
    {"nbody-plain", nbodyPeer<nbodyPlain<false>>},
    {"nbody-exact", nbodyPeer<nbodyPlain<true>>},
    {"stencil", stencilPeer},
    {"blur", blurPeer},
    {"mandelbrot", mandelbrotPeer},
    {"black-scholes", blackScholesPeer},
    {"histogram", histogramPeer},
    {"matmul", matmulPeer},
    {"spmv", spmvPeer},
    {"hash", hashPeer},
    {"sum", sumPeer},
    {"scan", scanPeer},
    {"sort", sortPeer},
    {"replay", chainPeer<false>},
    {"submit", chainPeer<false>},
    {"round-trip", chainPeer<true>},
    {"upload", uploadPeer},
    {"download", downloadPeer},
    {"copy-box-x", boxPeer<0>},
    {"copy-box-y", boxPeer<1>},
    {"copy-box-z", boxPeer<2>},
    {"copy-box-interior", boxPeer<-1>},
};

void reply(const void *data, size_t bytes) {
  if (fwrite(data, 1, bytes, stdout) != bytes || fflush(stdout) != 0) fail("standard output", "cannot write");
}

void *receiveArray(size_t bytes) {
  std::vector<char> host(bytes);
  if (fread(host.data(), 1, bytes, stdin) != bytes) fail("standard input", "an array is cut short");
  void *array;
  CHECK(cudaMalloc(&array, bytes));
  CHECK(cudaMemcpy(array, host.data(), bytes, cudaMemcpyHostToDevice));
  return array;
}

void sendArray(const void *array, size_t bytes) {
  std::vector<char> host(bytes);
  CHECK(cudaMemcpy(host.data(), array, bytes, cudaMemcpyDeviceToHost));
  reply(host.data(), bytes);
}

double run(const Work &work, int64_t count) {
  auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < count; i++) work();
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int argc, char **argv) {
  if (argc < 4) fail("usage", "cuda-peer ROW SIZE BYTES...");
  auto peer = peers.find(argv[1]);
  if (peer == peers.end()) fail(argv[1], "no such row");

  Arrays arrays;
  for (int i = 3; i < argc; i++) arrays.push_back(receiveArray(std::stoull(argv[i])));
  Work work = peer->second(std::stoi(argv[2]), arrays);
  run(work, 1);
  sendArray(arrays[0], std::stoull(argv[3]));

  for (int64_t count; fread(&count, sizeof count, 1, stdin) == 1;) {
    double seconds = run(work, count);
    reply(&seconds, sizeof seconds);
  }
}
