#pragma once

#include <furrow/view.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <type_traits>
#include <vector>

namespace examples {

struct rgb {
  std::uint8_t red, green, blue;
};

template <class Pixel>
struct image {
  furrow::shape2 shape;
  std::vector<Pixel> pixels;

  furrow::view2d<Pixel const, furrow::host> view() const& { return {pixels.data(), shape}; }
  void view() const&& = delete;
};

using grey_image = image<std::uint8_t>;
using colour_image = image<rgb>;

/// Reads any kind of PNG as 8-bit grey.
///
/// Colour becomes luminance by the weights of Rec. 601, 16-bit samples keep their high byte, and
/// alpha, gamma and colour profiles are ignored, so that the way a picture was saved makes no
/// difference. Throws std::runtime_error, naming the file and the cause; more than 2^31 pixels is
/// one.
grey_image read_png(std::filesystem::path const& path);

/// The same as 8-bit colour.
colour_image read_colour_png(std::filesystem::path const& path);

/// Writes a PNG of std::uint8_t or rgb pixels, some rows at a time, as an output_file.
template <class Pixel>
class png_writer {
 public:
  png_writer(std::filesystem::path const& path, furrow::shape2 shape);
  png_writer(png_writer const&) = delete;
  png_writer& operator=(png_writer const&) = delete;
  ~png_writer();

  void write(furrow::view2d<Pixel const, furrow::host> rows);
  void finish();

 private:
  struct state;
  std::unique_ptr<state> state_;
};

template <class Pixel>
void write_png(std::filesystem::path const& path, furrow::view2d<Pixel, furrow::host> picture) {
  png_writer<std::remove_const_t<Pixel>> writer{path, picture.shape()};
  writer.write(picture);
  writer.finish();
}

}  // namespace examples
