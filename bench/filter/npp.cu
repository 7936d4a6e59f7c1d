#include "filter/npp.cuh"

#include <nppi_filtering_functions.h>
#include <nppi_geometry_transforms.h>
#include <nppi_morphological_operations.h>

#include <algorithm>
#include <stdexcept>

namespace bench::npp {
namespace {

NppStreamContext context() {
  NppStreamContext made{};
  made.hStream = stream();
  check(cudaGetDevice(&made.nCudaDeviceId));
  check(cudaStreamGetFlags(stream(), &made.nStreamFlags));
  made.nMultiProcessorCount = card().multiProcessorCount;
  made.nMaxThreadsPerMultiProcessor = card().maxThreadsPerMultiProcessor;
  made.nMaxThreadsPerBlock = card().maxThreadsPerBlock;
  made.nSharedMemPerBlock = card().sharedMemPerBlock;
  made.nCudaDevAttrComputeCapabilityMajor = card().major;
  made.nCudaDevAttrComputeCapabilityMinor = card().minor;
  return made;
}

void check_status(NppStatus status) {
  if (status != NPP_SUCCESS) throw std::runtime_error("NPP status " + std::to_string(status));
}

template <class T>
int step(plane<T> p) {
  return static_cast<int>(p.pitch);
}

template <class T>
NppiSize size(plane<T> p) {
  return {static_cast<int>(p.cols), static_cast<int>(p.rows)};
}

template <class T, class Filter, class... Arguments>
contender bordered(Filter filter, plane<T> in, plane<T> out, Arguments... arguments) {
  return {"NPP, border", [=, shared = context()] {
            check_status(filter(in.data, step(in), size(in), {0, 0}, out.data, step(out), size(out),
                                arguments..., NPP_BORDER_REPLICATE, shared));
          }};
}

template <class T, class Filter, class... Arguments>
contender with_margin(Filter filter, plane<T> in, plane<T> out, Arguments... arguments) {
  return {"NPP", [=, shared = context()] {
            check_status(
                filter(in.data, step(in), out.data, step(out), size(out), arguments..., shared));
          }};
}

template <class T, class Warp>
contender bilinear(Warp warp, plane<T> in, plane<T> out, f32 const* x, f32 const* y) {
  double const back[2][3] = {{x[0], x[1], x[2]}, {y[0], y[1], y[2]}};
  NppiRect const all{0, 0, size(in).width, size(in).height};
  return {"NPP", [=, shared = context()] {
            check_status(warp(reinterpret_cast<u8*>(in.data), size(in), step(in), all,
                              reinterpret_cast<u8*>(out.data), step(out), all, back,
                              NPPI_INTER_LINEAR, shared));
          }};
}

NppiSize square(int side) { return {side, side}; }
NppiPoint centre(int side) { return {side / 2, side / 2}; }

}  // namespace

std::vector<contender> correlate(plane<f32> in, plane<f32> out, plane<f32> weights, int side) {
  return {bordered(nppiFilterBorder_32f_C1R_Ctx, in, out, weights.data, square(side), centre(side)),
          with_margin(nppiFilter_32f_C1R_Ctx, in, out, weights.data, square(side), centre(side))};
}

std::vector<contender> correlate(plane<u8> in, plane<u8> out, plane<f32> weights, int side) {
  return {
      bordered(nppiFilterBorder32f_8u_C1R_Ctx, in, out, weights.data, square(side), centre(side)),
      with_margin(nppiFilter32f_8u_C1R_Ctx, in, out, weights.data, square(side), centre(side))};
}

std::vector<contender> dilate(plane<u8> in, plane<u8> out, int side) {
  std::vector<contender> all{
      bordered(nppiFilterMaxBorder_8u_C1R_Ctx, in, out, square(side), centre(side)),
      with_margin(nppiFilterMax_8u_C1R_Ctx, in, out, square(side), centre(side))};
  if (side == 3) all.push_back({"NPP, 3x3", with_margin(nppiDilate3x3_8u_C1R_Ctx, in, out).call});
  return all;
}

std::vector<contender> median(trial& t, plane<u8> in, plane<u8> out, int side) {
  Npp32u bytes = 0;
  check_status(
      nppiFilterMedianGetBufferSize_8u_C1R_Ctx(size(out), square(side), &bytes, context()));
  auto const scratch = t.allocate<u8>({1, index_t{bytes} + 1});
  return {
      with_margin(nppiFilterMedian_8u_C1R_Ctx, in, out, square(side), centre(side), scratch.data)};
}

std::vector<contender> gaussian5(plane<u8> in, plane<u8> out) {
  return {bordered(nppiFilterGaussBorder_8u_C1R_Ctx, in, out, NPP_MASK_SIZE_5_X_5),
          with_margin(nppiFilterGauss_8u_C1R_Ctx, in, out, NPP_MASK_SIZE_5_X_5)};
}

std::vector<contender> warp(plane<u8> in, plane<u8> out, f32 const* x, f32 const* y) {
  return {bilinear(nppiWarpAffineBack_8u_C1R_Ctx, in, out, x, y)};
}

std::vector<contender> warp(plane<u8x3> in, plane<u8x3> out, f32 const* x, f32 const* y) {
  return {bilinear(nppiWarpAffineBack_8u_C3R_Ctx, in, out, x, y)};
}

std::vector<contender> label(trial& t, plane<u8> mask, bool eight_neighbours) {
  auto const pixels = static_cast<int>(mask.size());
  int label_bytes = 0;
  int renumber_bytes = 0;
  check_status(nppiLabelMarkersUFGetBufferSize_32u_C1R(size(mask), &label_bytes));
  check_status(nppiCompressMarkerLabelsGetBufferSize_32u_C1R(pixels, &renumber_bytes));
  u8* const scratch = t.allocate<u8>({1, std::max(label_bytes, renumber_bytes)}).data;
  u32* const labels = t.allocate<u32>({1, pixels}).data;  // NPP takes no padding here
  return {{"NPP", [=, shared = context()] {
             auto const pitch = static_cast<int>(mask.cols * 4);
             int count = 0;
             check_status(nppiLabelMarkersUF_8u32u_C1R_Ctx(
                 mask.data, step(mask), labels, pitch, size(mask),
                 eight_neighbours ? nppiNormInf : nppiNormL1, scratch, shared));
             check_status(nppiCompressMarkerLabelsUF_32u_C1IR_Ctx(labels, pitch, size(mask), pixels,
                                                                  &count, scratch, shared));
           }}};
}

}  // namespace bench::npp
