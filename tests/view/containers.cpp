// Other libraries' containers, by stand-ins that have their names and members.
#include <furrow/array.cuh>
#include <vector>

#include "support/cuda.hpp"

namespace {

template <class T>
struct data_and_size {
  T* first;
  index_t count;

  [[nodiscard]] T* data() const { return first; }
  [[nodiscard]] index_t size() const { return count; }
};

// NOLINTBEGIN(readability-identifier-naming): Eigen's
struct eigen_block : data_and_size<int> {
  index_t inner_size;
  index_t inner_stride;
  index_t outer_stride;

  [[nodiscard]] index_t innerSize() const { return inner_size; }
  [[nodiscard]] index_t innerStride() const { return inner_stride; }
  [[nodiscard]] index_t outerStride() const { return outer_stride; }
};
// NOLINTEND(readability-identifier-naming)

struct subscripted : data_and_size<int> {
  index_t step;
  index_t base = 0;
  int& operator[](index_t i) const { return first[(i - base) * step]; }
};

// Holds `count` items, `step` apart, by forward iterators.
struct iterated : data_and_size<int> {
  struct iterator {
    int* first;
    index_t at;
    index_t step;

    int& operator*() const { return first[at * step]; }
    iterator& operator++() { return ++at, *this; }
    bool operator==(iterator const&) const = default;
  };

  index_t step;

  [[nodiscard]] iterator begin() const { return {first, 0, step}; }
  [[nodiscard]] iterator end() const { return {first, count, step}; }
};

struct ring : data_and_size<int> {
  int& operator[](index_t i) const { return first[(i + 1) % count]; }
};

template <class Space>
struct named_image : fw::view2d<int, Space> {
  char const* name;
};

template <class T>
struct device_uvector : data_and_size<T> {};

struct device_accessible {};
struct host_accessible {};
template <class... Properties>
struct list {};

template <class... Properties>
struct buffer : data_and_size<int> {
  using properties_list = list<Properties...>;
};

template <class X>
using space_of = typename decltype(fw::zip(std::declval<X&>()))::space;

static_assert(std::is_same_v<space_of<device_uvector<int>>, fw::device>);
static_assert(std::is_same_v<space_of<buffer<device_accessible>>, fw::device>);
static_assert(std::is_same_v<space_of<buffer<host_accessible>>, fw::host>);
static_assert(std::is_same_v<space_of<buffer<device_accessible, host_accessible>>, fw::host>);
static_assert(std::is_same_v<space_of<named_image<fw::device>>, fw::device>);

}  // namespace

TEST_CASE("a class derived from a view is that view") {
  fw::cpu const ex;
  auto image = fw::make_array<int>(ex, {6, 100});
  fw::fill(ex, named_image<fw::host>{image.sub({1, 2, 4, 10}), "part"}, 1);
  for (index_t row = 0; row < 6; ++row) {
    for (index_t col = 0; col < 100; ++col) {
      REQUIRE(image(row, col) == (row >= 1 && row < 5 && col >= 2 && col < 12 ? 1 : 0));
    }
  }
}

TEST_CASE("a container whose elements lie apart is refused, and a dense one is not") {
  fw::cpu const ex;
  std::vector<int> matrix{1, 4, 7, 2, 5, 8, 3, 6, 9};  // column by column
  data_and_size<int> const three{matrix.data(), 3};
  data_and_size<int> const four{matrix.data(), 4};
  char const* const apart = "do not follow each other";
  CHECK_REFUSED(apart, fw::download(ex, eigen_block{three, 3, 3, 1}));
  CHECK_REFUSED(apart, fw::download(ex, eigen_block{four, 2, 1, 3}));
  CHECK_REFUSED(apart, fw::download(ex, subscripted{three, 3}));
  CHECK_REFUSED(apart, fw::download(ex, subscripted{{matrix.data(), 2}, 3}));
  CHECK_REFUSED(apart, fw::download(ex, iterated{three, 3}));

  std::vector const column{1, 4, 7};
  CHECK(to_vector(ex, three) == column);
  CHECK(to_vector(ex, eigen_block{three, 3, 1, 9}) == column);
  CHECK(to_vector(ex, eigen_block{{matrix.data(), 9}, 3, 1, 3}) == matrix);
  CHECK(to_vector(ex, subscripted{three, 1}) == column);
  CHECK(to_vector(ex, subscripted{three, 1, 1}) == column);
  CHECK(to_vector(ex, iterated{three, 1}) == column);
  CHECK(to_vector(ex, ring{three}) == column);
}

#ifndef WITHOUT_KERNELS
TEST_CASE("device containers and derived views are taken as they are <gpu>") {
  fw::gpu const ex;
  auto items = fw::upload(ex, std::vector{1, 2, 3, 4});
  data_and_size<int> const some{items.data() + 1, 2};
  CHECK(to_vector(ex, device_uvector<int>{some}) == std::vector{2, 3});
  CHECK(to_vector(ex, buffer<device_accessible>{some}) == std::vector{2, 3});
  CHECK(to_vector(ex, named_image<fw::device>{items.reshape({2, 2}).sub({0, 1, 2, 1}), ""}) ==
        std::vector{2, 4});
}
#endif
