// Owning arrays: a buffer, and a view of its elements.
//
// An accessor that returns a view has three overloads: for a mutable array, for a const one, whose
// elements are const too, and a deleted one for a temporary, which the view would outlive.
#pragma once

#include <furrow/core/views.hpp>
#include <furrow/runtime/buffer.hpp>
#include <furrow/runtime/checks.hpp>
#include <furrow/runtime/owners.hpp>

namespace furrow {
// In a namespace of their own, so that argument-dependent lookup on an array does not find all of
// detail's functions.
namespace detail::arrays {

// The storage and the accessors that arrays of every rank share.
template <template <class, class> class View, class T, class Space>
class array_base {
 public:
  using value_type = T;
  using space = Space;

  array_base() = default;
  array_base(unchecked_t /*tag*/, buffer memory, View<T, Space> elements)
      : memory_(std::move(memory)), view_(elements) {
    static_assert(!std::is_const_v<T>, "furrow: make the array const, not its elements");
  }
  array_base(array_base&& other) noexcept
      : memory_(std::move(other.memory_)), view_(std::exchange(other.view_, {})) {}
  array_base& operator=(array_base&& other) noexcept {
    memory_ = std::move(other.memory_);
    view_ = std::exchange(other.view_, {});
    return *this;
  }

  /// The view that kernels and lambdas capture. Valid while the array, or one moved from it, lives.
  [[nodiscard]] View<T, Space> view() & { return view_; }
  [[nodiscard]] View<T const, Space> view() const& { return view_; }
  template <class Unused = void>
  [[nodiscard]] View<T, Space> view() const&& {
    static_assert(!std::is_same_v<Unused, Unused>,
                  "furrow: a view of a temporary array would outlive its memory; give the array a "
                  "name");
    return view_;
  }

  operator View<T, Space>() & { return view_; }
  operator View<T const, Space>() const& { return view_; }
  operator View<T const, Space>() const&& = delete;

  [[nodiscard]] T* data() { return view_.data(); }
  [[nodiscard]] T const* data() const { return view_.data(); }
  [[nodiscard]] index_t size() const { return view_.size(); }
  [[nodiscard]] bool empty() const { return view_.empty(); }

 private:
  friend owners<1> arrays_behind(array_base const& array) { return {{array.memory_.block()}}; }

  buffer memory_;
  View<T, Space> view_;
};

// The accessors that array2d and array3d share.
template <template <class, class> class View, int Rank, class T, class Space>
class pitched_array : public array_base<View, T, Space> {
 public:
  using array_base<View, T, Space>::array_base;

  [[nodiscard]] shape_t<Rank> shape() const { return this->view().shape(); }
  [[nodiscard]] index_t rows() const { return shape().rows; }
  [[nodiscard]] index_t cols() const { return shape().cols; }
  [[nodiscard]] pitch_bytes pitch() const { return this->view().pitch(); }

  FURROW_INLINED T& operator[](position_t<Rank> at) { return this->view()[at]; }
  FURROW_INLINED T const& operator[](position_t<Rank> at) const { return this->view()[at]; }

  template <number... Index>
    requires(sizeof...(Index) == Rank)
  FURROW_INLINED T& operator()(Index... at) {
    return this->view()(at...);
  }
  template <number... Index>
    requires(sizeof...(Index) == Rank)
  FURROW_INLINED T const& operator()(Index... at) const {
    return this->view()(at...);
  }

  [[nodiscard]] auto sub(part_t<Rank> part) & { return this->view().sub(part); }
  [[nodiscard]] auto sub(part_t<Rank> part) const& { return this->view().sub(part); }
  void sub(part_t<Rank> part) const&& = delete;
};

}  // namespace detail::arrays

/// Owns `size()` elements in `Space`, and has the accessors of view1d. Move-only; see make_array.
template <class T, class Space = device>
class array1d : public detail::arrays::array_base<view1d, T, Space> {
 public:
  using detail::arrays::array_base<view1d, T, Space>::array_base;

  FURROW_INLINED T& operator[](detail::number auto i) { return this->view()[i]; }
  FURROW_INLINED T const& operator[](detail::number auto i) const { return this->view()[i]; }

  [[nodiscard]] T* begin() { return this->view().begin(); }
  [[nodiscard]] T const* begin() const { return this->view().begin(); }
  [[nodiscard]] T* end() { return this->view().end(); }
  [[nodiscard]] T const* end() const { return this->view().end(); }

  [[nodiscard]] auto sub(detail::number auto first, detail::number auto count) & {
    return this->view().sub(first, count);
  }
  [[nodiscard]] auto sub(detail::number auto first, detail::number auto count) const& {
    return this->view().sub(first, count);
  }
  void sub(detail::number auto first, detail::number auto count) const&& = delete;

  [[nodiscard]] auto reshape(shape2 shape) & { return this->view().reshape(shape); }
  [[nodiscard]] auto reshape(shape2 shape) const& { return this->view().reshape(shape); }
  void reshape(shape2 shape) const&& = delete;

  [[nodiscard]] auto reshape(shape3 shape) & { return this->view().reshape(shape); }
  [[nodiscard]] auto reshape(shape3 shape) const& { return this->view().reshape(shape); }
  void reshape(shape3 shape) const&& = delete;
};

/// Owns pitched rows in `Space`, and has the accessors of view2d. Move-only; see make_array.
template <class T, class Space = device>
class array2d : public detail::arrays::pitched_array<view2d, 2, T, Space> {
 public:
  using detail::arrays::pitched_array<view2d, 2, T, Space>::pitched_array;

  [[nodiscard]] auto row(detail::number auto index) & { return this->view().row(index); }
  [[nodiscard]] auto row(detail::number auto index) const& { return this->view().row(index); }
  void row(detail::number auto index) const&& = delete;
};

/// Owns pitched layers in `Space`, and has the accessors of view3d. Move-only; see make_array.
template <class T, class Space = device>
class array3d : public detail::arrays::pitched_array<view3d, 3, T, Space> {
 public:
  using detail::arrays::pitched_array<view3d, 3, T, Space>::pitched_array;

  [[nodiscard]] index_t layers() const { return this->shape().layers; }
  [[nodiscard]] pitch_bytes layer_pitch() const { return this->view().layer_pitch(); }

  [[nodiscard]] auto layer(detail::number auto index) & { return this->view().layer(index); }
  [[nodiscard]] auto layer(detail::number auto index) const& { return this->view().layer(index); }
  void layer(detail::number auto index) const&& = delete;
};

}  // namespace furrow
