// All that the stencil engine knows of a function. One of furrow's own states it as a member,
// `static constexpr stencil_traits traits`; a user's has the defaults.
#pragma once

#include <concepts>
#include <cstdint>

namespace furrow::detail {

enum class pixel_reads : std::uint8_t {
  // Through the argument that its reach makes, at offsets that may depend on the data.
  anyhow,
  // From bare `neighbours`, at offsets that are constants once its loops are unrolled. A thread may
  // then hold a whole patch's pixels in registers.
  constant_offsets,
  // The same, and it also takes `byte_pairs`, for which it gives two results at once.
  byte_pairs,
};

struct stencil_traits {
  // The instructions for one pixel, which limit how many are unrolled. 0 means one for each pixel
  // within reach.
  int cost = 0;
  pixel_reads reads = pixel_reads::anyhow;
  // Whether every pixel that it reads becomes floating-point at once; see `picking`.
  bool converts_to_float = false;
  // Whether it needs a few more than its cost suggests, and so gets a block less on an SM.
  bool extra_registers = false;
  // Whether its pixels share their work along a row rather than down a column, and it gives the
  // same for a transposed window.
  bool shares_columns = false;

  [[nodiscard]] constexpr bool has_constant_offsets() const {
    return reads == pixel_reads::constant_offsets || reads == pixel_reads::byte_pairs;
  }
};

template <class F>
inline constexpr stencil_traits traits_of{};

template <class F>
  requires std::same_as<decltype(F::traits), stencil_traits const>
inline constexpr stencil_traits traits_of<F> = F::traits;

}  // namespace furrow::detail
