// The host's side of core/sampler.hpp: samplers of arrays, zips and lazy views, and their checks.
#pragma once

#include <furrow/core/sampler.hpp>
#include <furrow/expr/needs.hpp>
#include <furrow/expr/overlap.hpp>
#include <furrow/expr/stage.hpp>

namespace furrow {

namespace detail {

template <class View>
struct sampled {
  using type = decltype(detail::source_of_view<false>(std::declval<View>()));
};

// Converts the user's border constant to a pixel. Throws if a pixel cannot hold it.
template <class... Ts, class Value>
auto outside_pixel(std::type_identity<tuple<Ts...>> /*members*/, Value const& given) {
  detail::with_members<sizeof...(Ts)>(given, [](auto const&... members) {
    (detail::require_holds<Ts>("sampler", "constant", members), ...);
  });
  if constexpr (sizeof...(Ts) == 1) {
    return as_value<Ts...>::on_host(given);
  } else {
    return as_members<Ts...>::on_host(given);
  }
}

// Extends lazy stencils over a band of a larger image into the band's halo, so that a chain of them
// gives the same result as on the whole image. The band's own rows become the region of the image.
class halo_extension {
 public:
  template <class Source>
  explicit halo_extension(bordered<Source>& image) : mode_(image.mode.rows) {
    bool reads_band = false;
    detail::for_each_stage(image.pixels, [&](auto const& each) { reads_band |= each.reads_band; });
    if (!reads_band) return;
    image.pixels.leaves = extended_leaves(image.pixels.leaves);
    image.pixels.over.bound.rows = rows_;
    image.region.row = top_;
    image.limit = limit_;
  }

 private:
  template <class Leaves>
  Leaves extended_leaves(Leaves const& leaves) {
    return detail::map_items(leaves, [&]<class Leaf>(Leaf const& leaf) -> Leaf {
      if constexpr (is_stage<Leaf>) {
        if (leaf->reads_band) return extended(*leaf);
      }
      refuse_mixture();
    });
  }

  template <class Op, class... Inputs>
  stage_leaf<Op, Inputs...> extended(stage<Op, Inputs...> const& own_rows) {
    Op op = own_rows.op;
    if constexpr (is_map_op<Op>) {
      auto const inputs = extended_leaves(own_rows.inputs);
      op.from.over.bound.rows = rows_;
      return detail::make_stage(op, inputs, own_rows.arrays);
    } else if constexpr (window_op<Op>) {
      auto& image = op.image;
      if (op.shape().rows == image.region.rows) {
        add(image.region.row, image.shape().rows,
            limit_after("sampler", image.limit, op.reach.bounds(), image.shape().rows, mode_));
        image.region = with_spans(image.region, {0, rows_}, col_span(image.region));
        image.limit = {};
        return detail::make_stage(op, own_rows.inputs, own_rows.arrays);
      }
    }
    refuse("sampler", "a chain cannot go on into a band's halo after `every` or `repeat`");
  }

  void add(index_t top, index_t rows, row_limit const& limit) {
    if (limit_.applies() && (top != top_ || rows != rows_)) refuse_mixture();
    limit_ = limit_.applies() ? common_limit(limit_, limit) : limit;
    top_ = top;
    rows_ = rows;
  }

  [[noreturn]] static void refuse_mixture() {
    refuse("sampler", "a lazy stencil that reads a halo is zipped with a view that has none; make ",
           "each a lazy stencil of that sampler");
  }

  border mode_;
  index_t top_ = 0;
  index_t rows_ = 0;
  row_limit limit_;
};

template <class Space, class Source>
FURROW_ACCESSOR typename bordered<Source>::pixel computed_pixel(Source const& pixels, index2 at) {
  auto const leaves = detail::leaf_values(pixels.leaves, at);
#ifdef __CUDA_ARCH__
  if constexpr (!std::is_same_v<Space, host>)
    return detail::member_on_device<0>(pixels.project.each, leaves);
#else
  if constexpr (!std::is_same_v<Space, device>)
    return detail::member_on_host<0>(pixels.project.each, leaves);
#endif
  __builtin_unreachable();  // touch<Space>() has already stopped a read from the wrong side
}

// A mark is its sampler's first member, and so has its address.
template <class T, class Space>
bool sampler_reads(capture_mark const& mark, byte_block const& bytes) {
  auto const& src = reinterpret_cast<sampler<T, Space> const&>(mark);
  return detail::reads_any(detail::image_of(src).pixels, bytes);
}

template <class T, class Space, class Image, class Value>
sampler_parts<T> make_sampler(Image&& image, borders mode, Value const& constant) {
  using source = sampled_source_t<T>;
  using view = view_t<Image>;
  auto const arrays = owners<source::planes_read>::of(detail::owners_of(image));
  auto const pixels =
      detail::source_of_view<false>(detail::lasting_view_of(std::forward<Image>(image)));
  static_assert(
      rank<view> >= 2 && std::is_same_v<decltype(pixels), source const> &&
          serves<typename view::space, Space>,
      "furrow::sampler: the image must be a 2D view or array, or a 3D one, of the sampler's "
      "type and space");
  if (border const most = max(mode.layers, mode.rows, mode.cols); most > border::mirror) {
    refuse("sampler", "'mode' is ", static_cast<int>(most), ", which is no fw::border");
  }
  sampled_image<T> made{
      pixels, detail::all_of(pixels.given_shape()), mode,
      detail::outside_pixel(std::type_identity<typename value_types<source>::type>{}, constant)};
  if constexpr (source::has_stages && rank<source> == 2) halo_extension{made};
  return {detail::with_mark<sampler_reads<T, Space>>(arrays), made};
}

template <class Part, class Shape>
void require_region(Part part, Shape shape) {
  if (lies_within(part, shape)) return;
  refuse("sampler::region", size_of_part(part), " pixels from ", corner_of(part),
         " do not lie in an image of ", shape, axes_of(shape));
}

// What sampler::every returns. It is no sampler, so that nothing can drop its steps unnoticed.
template <class T, class Space>
class stepped_sampler : sampler<T, Space> {
  using base = sampler<T, Space>;
  static constexpr int dimensions = sampled_image<T>::dimensions;

 public:
  using base::linear;
  using base::nearest;
  using base::operator();
  using typename base::space;
  using typename base::value_type;

  stepped_sampler(base const& src, shape3 steps) : base(src), steps_(steps) {
    if (index_t const least = min(steps.layers, steps.rows, steps.cols); least < 1) {
      refuse("sampler::every", "a step is ", least, ", but must be at least 1");
    }
  }

  [[nodiscard]] FURROW_HOST_DEVICE shape_t<dimensions> shape() const {
    return stepped_shape(base::shape(), steps_);
  }
  [[nodiscard]] stepped_sampler region(part_t<dimensions> part) const {
    return {base::region(part), steps_};
  }

 private:
  friend base unstepped(stepped_sampler const& src) { return src; }
  friend shape3 sampler_steps(stepped_sampler const& src) { return src.steps_; }

  shape3 steps_;
};

}  // namespace detail

template <class Image, class... Outside>
sampler(Image&&, border, Outside const&...)
    -> sampler<typename detail::sampled<detail::view_t<Image>>::type,
               typename detail::view_t<Image>::space>;

template <class Image, class... Outside>
sampler(Image&&, borders, Outside const&...)
    -> sampler<typename detail::sampled<detail::view_t<Image>>::type,
               typename detail::view_t<Image>::space>;

}  // namespace furrow
