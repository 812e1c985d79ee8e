// Times CUB for bench/run.lua: cub-bench SIZE ROW...

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/cub.cuh>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace {

// As CUB's calls are: with no scratch memory it only gives the size that it needs.
using Work = std::function<cudaError_t(void *scratch, size_t &bytes)>;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

template <typename T, typename Make> T *on_device(int size, Make make) {
  std::vector<T> values(size);
  for (int k = 0; k < size; k++) values[k] = make(k);
  T *device = nullptr;
  check(cudaMalloc(&device, size * sizeof(T)));
  check(cudaMemcpy(device, values.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

double median(const Work &work) {
  size_t bytes = 1;
  void *scratch = nullptr;
  check(work(nullptr, bytes));
  check(cudaMalloc(&scratch, bytes));
  std::vector<double> times(101);
  for (double &time : times) {
    auto start = std::chrono::steady_clock::now();
    check(work(scratch, bytes));
    check(cudaDeviceSynchronize());
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  check(cudaFree(scratch));
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

struct AboveHalf {
  __device__ bool operator()(float x) const { return x > 0.5f; }
};

} // namespace

int main(int argc, char **argv) {
  const int n = std::stoi(argv[1]);
  std::mt19937 random(1);
  float *x = on_device<float>(n, [&](int) { return (random() >> 8) * 0x1p-24f; });
  unsigned *words = on_device<unsigned>(n, [&](int) { return random(); });
  int *bins = on_device<int>(n, [&](int) { return random() >> 24; });
  int *indices = on_device<int>(n, [](int k) { return k; });
  float *floats = on_device<float>(n, [](int) { return 0; });
  int *integers = on_device<int>(n, [](int) { return 0; });

  const std::map<std::string, Work> rows = {
      {"copy", [=](void *t, size_t &) { return t ? cudaMemcpyAsync(floats, x, n * sizeof *x, cudaMemcpyDeviceToDevice) : cudaSuccess; }},
      {"sum", [=](void *t, size_t &b) { return cub::DeviceReduce::Sum(t, b, x, floats, n); }},
      {"cumsum", [=](void *t, size_t &b) { return cub::DeviceScan::InclusiveSum(t, b, bins, integers, n); }},
      {"select", [=](void *t, size_t &b) { return cub::DeviceSelect::If(t, b, x, floats, integers, n, AboveHalf()); }},
      {"bincount", [=](void *t, size_t &b) { return cub::DeviceHistogram::HistogramEven(t, b, bins, integers, 257, 0, 256, n); }},
      {"sort", [=](void *t, size_t &b) { return cub::DeviceRadixSort::SortKeys(t, b, words, (unsigned *)integers, n); }},
      {"argsort", [=](void *t, size_t &b) { return cub::DeviceRadixSort::SortPairs(t, b, x, floats, indices, integers, n); }},
  };
  std::printf("peer: CUB %d.%d.%d\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION);
  for (int k = 2; k < argc; k++)
    if (rows.count(argv[k])) std::printf("time %s CUB %.9f\n", argv[k], median(rows.at(argv[k])));
}
