// Needs all that a package has to bring: the headers, C++20, extended lambdas and CUDA's runtime.
#include <cstdio>
#include <furrow/array.cuh>
#include <string_view>

template <class Ex>
bool squares(Ex ex) {
  auto values = fw::make_array<int>(ex, 1000);
  fw::tabulate(ex, values, [] __host__ __device__(fw::index_t i) { return i * i; });
  return fw::download(ex, values)[999] == 998'001;
}

int main(int argc, char** argv) {
  std::string_view const name = argc == 2 ? argv[1] : "";
  bool right = name == "cpu" && squares(fw::cpu{});
#ifdef __CUDACC__
  if (name == "gpu") right = squares(fw::gpu{});
#endif
  if (!right) return 1;
  std::printf("furrow ran on the %s\n", argv[1]);
  return 0;
}
