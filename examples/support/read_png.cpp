#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <iterator>
#include <span>
#include <string>
#include <utility>

#include "libpng.hpp"
#include "png.hpp"

namespace examples {
namespace {

using bytes = std::vector<std::uint8_t>;

constexpr std::size_t signature_size = 8;
constexpr std::uint64_t max_pixels = std::uint64_t{1} << 31;
constexpr char const* cut_off = "the file is cut off";

/// The whole file, which may be a pipe. Stops at once if it does not begin as a PNG does.
bytes load(std::filesystem::path const& path) {
  libpng::unique_file const file{std::fopen(path.c_str(), "rb")};
  if (!file) throw std::runtime_error{std::strerror(errno)};
  bytes contents;
  std::array<std::uint8_t, 1 << 16> block{};
  while (auto const size = std::fread(block.data(), 1, block.size(), file.get())) {
    if (contents.empty() && png_sig_cmp(block.data(), 0, std::min(size, signature_size)) != 0) {
      throw std::runtime_error{"it is not a PNG file"};
    }
    contents.insert(contents.end(), block.data(), block.data() + size);
  }
  if (std::ferror(file.get()) != 0) throw std::runtime_error{std::strerror(errno)};
  if (contents.empty()) throw std::runtime_error{"it is empty, not a PNG file"};
  return contents;
}

/// Comes before libpng, which would call a side of 2^31 pixels just an "integer out of range".
void require_size_within_limit(bytes const& file) {
  constexpr std::size_t type_at = 12, width_at = 16, height_at = 20;
  if (file.size() < height_at + 4 || std::memcmp(&file[type_at], "IHDR", 4) != 0) return;
  std::uint64_t const cols = png_get_uint_32(&file[width_at]);
  std::uint64_t const rows = png_get_uint_32(&file[height_at]);
  if (rows * cols > max_pixels) {
    throw std::runtime_error{"its header claims " + std::to_string(rows) + 'x' +
                             std::to_string(cols) + " pixels, more than the limit of 2^31"};
  }
}

/// libpng clears a whole row before it reads any data, and a lying header can make that gigabytes.
/// So first see that the image data inflates to at least one row.
void require_data_for_a_row(bytes const& file, std::size_t row_bytes) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc{};
  std::unique_ptr<z_stream, decltype(&inflateEnd)> const owner{&stream, inflateEnd};
  std::array<std::uint8_t, 1 << 16> discarded{};

  // A chunk is its length, its type, its data and a checksum; all but the data take 4 bytes.
  for (std::size_t at = signature_size; stream.total_out < row_bytes;) {
    if (at + 8 > file.size()) throw std::runtime_error{cut_off};
    png_uint_32 const length = png_get_uint_32(&file[at]);
    if (at + 12 + length > file.size()) throw std::runtime_error{cut_off};
    auto const is = [&](char const* type) { return std::memcmp(&file[at + 4], type, 4) == 0; };
    if (is("IEND")) throw std::runtime_error{"its image data is damaged, or less than one row"};
    if (is("IDAT")) {
      stream.next_in = &file[at + 8];
      stream.avail_in = length;
      do {
        stream.next_out = discarded.data();
        stream.avail_out = discarded.size();
      } while (inflate(&stream, Z_NO_FLUSH) == Z_OK && stream.total_out < row_bytes);
    }
    at += std::size_t{12} + length;
  }
}

void read_from_memory(png_structp png, png_bytep to, std::size_t size) {
  auto& rest = *static_cast<std::span<std::uint8_t const>*>(png_get_io_ptr(png));
  if (size > rest.size()) png_error(png, cut_off);
  std::memcpy(to, rest.data(), size);
  rest = rest.subspan(size);
}

/// The weights add up to 2^16, so a grey pixel keeps its value exactly.
std::uint8_t luminance(rgb pixel) {
  return static_cast<std::uint8_t>(
      (19595 * pixel.red + 38470 * pixel.green + 7471 * pixel.blue + 32768) >> 16);
}

/// Some of an image's pixels, on a regular grid. An interlaced file holds up to seven such passes.
struct pass {
  std::size_t first_row, first_col, row_step, col_step, rows, cols;
};

std::vector<pass> passes_of(std::size_t rows, std::size_t cols, bool interlaced) {
  if (!interlaced) return {{0, 0, 1, 1, rows, cols}};
  constexpr std::size_t adam7[][4] = {{0, 0, 8, 8}, {0, 4, 8, 8}, {4, 0, 8, 4}, {0, 2, 4, 4},
                                      {2, 0, 4, 2}, {0, 1, 2, 2}, {1, 0, 2, 1}};
  std::vector<pass> passes;
  for (auto const& [row, col, row_step, col_step] : adam7) {
    if (row >= rows || col >= cols) continue;
    passes.push_back({row, col, row_step, col_step, (rows - row + row_step - 1) / row_step,
                      (cols - col + col_step - 1) / col_step});
  }
  return passes;
}

template <class Pixel>
std::vector<Pixel> interleave(std::vector<Pixel> const& stored, std::vector<pass> const& passes,
                              std::size_t cols) {
  std::vector<Pixel> pixels(stored.size());
  auto next = stored.begin();
  for (pass const& p : passes) {
    for (std::size_t r = 0; r < p.rows; ++r) {
      std::size_t const start = (p.first_row + r * p.row_step) * cols + p.first_col;
      for (std::size_t c = 0; c < p.cols; ++c) pixels[start + c * p.col_step] = *next++;
    }
  }
  return pixels;
}

template <class Pixel>
image<Pixel> decode(bytes const& file, Pixel (*convert)(rgb)) {
  require_size_within_limit(file);
  std::span<std::uint8_t const> rest{file};
  libpng::session session{libpng::mode::read};
  std::size_t rows = 0, cols = 0, row_bytes = 0;
  bool interlaced = false;
  session.call([&](png_structp png, png_infop info) {
    png_set_read_fn(png, &rest, read_from_memory);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // Skips all metadata.
    png_read_info(png, info);
    rows = png_get_image_height(png, info);
    cols = png_get_image_width(png, info);
    interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
    row_bytes = png_get_rowbytes(png, info);
  });
  require_data_for_a_row(file, row_bytes);
  session.call([](png_structp png, png_infop info) {
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    png_read_update_info(png, info);
  });

  // The pixels are stored as they arrive, so memory follows the data rather than the header's word.
  auto const passes = passes_of(rows, cols, interlaced);
  auto const row = std::make_unique_for_overwrite<rgb[]>(cols);
  std::vector<Pixel> stored;
  for (pass const& p : passes) {
    for (std::size_t r = 0; r < p.rows; ++r) {
      session.call([&](png_structp png, png_infop /*info*/) {
        png_read_row(png, reinterpret_cast<png_bytep>(row.get()), nullptr);
      });
      std::transform(row.get(), row.get() + p.cols, std::back_inserter(stored), convert);
    }
  }
  session.call([](png_structp png, png_infop /*info*/) { png_read_end(png, nullptr); });
  return {furrow::shape2{rows, cols},
          interlaced ? interleave(stored, passes, cols) : std::move(stored)};
}

template <class Pixel>
image<Pixel> read(std::filesystem::path const& path, Pixel (*convert)(rgb)) {
  try {
    return decode(load(path), convert);
  } catch (std::runtime_error const& error) {
    throw std::runtime_error{"cannot read '" + path.string() + "': " + error.what()};
  }
}

}  // namespace

grey_image read_png(std::filesystem::path const& path) { return read(path, luminance); }

colour_image read_colour_png(std::filesystem::path const& path) {
  return read<rgb>(path, [](rgb pixel) { return pixel; });
}

}  // namespace examples
