#include "kernels/life/formats/images.h"

#include <gif_lib.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <stdexcept>

#include "absl/cleanup/cleanup.h"
#include "base/work_context.h"

namespace quern::life {
namespace {

using Palette = std::array<GifColorType, 256>;  // Three bytes each, which is libpng's layout too.

// From blue through teal to pale yellow, on near black.
Palette MakePalette() {
  constexpr std::array<std::array<double, 3>, 3> kStops = {
      {{56, 84, 190}, {52, 190, 176}, {255, 246, 190}}};
  Palette palette = {{{13, 17, 28}}};
  for (size_t shade = 1; shade < palette.size(); ++shade) {
    const double place = 2.0 * (shade - 1) / (palette.size() - 2);
    const size_t stop = place < 1 ? 0 : 1;
    const auto blend = [&](int channel) -> uint8_t {
      return std::lround(std::lerp(kStops[stop][channel], kStops[stop + 1][channel], place - stop));
    };
    palette[shade] = {blend(0), blend(1), blend(2)};
  }
  return palette;
}

std::vector<uint8_t> PixelsOf(const Picture& picture, uint32_t zoom) {
  const size_t width = size_t{picture.width} * zoom;
  std::vector<uint8_t> pixels(width * picture.height * zoom);
  for (size_t y = 0; y < size_t{picture.height} * zoom; ++y) {
    YieldAfter(picture.width);
    for (size_t x = 0; x < picture.width; ++x) {
      std::fill_n(&pixels[y * width + x * zoom], zoom,
                  picture.shades[y / zoom * picture.width + x]);
    }
  }
  return pixels;
}

bool PutFrames(GifFileType* gif, std::span<const Picture> frames, uint32_t zoom) {
  constexpr int kFrameCentiseconds = 8;
  const int width = static_cast<int>(frames.front().width * zoom);
  const int height = static_cast<int>(frames.front().height * zoom);
  Palette palette = MakePalette();
  const ColorMapObject colours{
      .ColorCount = palette.size(), .BitsPerPixel = 8, .Colors = palette.data()};
  const GraphicsControlBlock timing{.DelayTime = kFrameCentiseconds,
                                    .TransparentColor = NO_TRANSPARENT_COLOR};
  std::array<GifByteType, 4> timing_bytes{};
  EGifGCBToExtension(&timing, timing_bytes.data());
  EGifSetGifVersion(gif, true);
  bool is_ok = EGifPutScreenDesc(gif, width, height, 8, 0, &colours) == GIF_OK &&
               // The extension that makes it loop for ever.
               EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) == GIF_OK &&
               EGifPutExtensionBlock(gif, 11, "NETSCAPE2.0") == GIF_OK &&
               EGifPutExtensionBlock(gif, 3, "\1\0\0") == GIF_OK &&
               EGifPutExtensionTrailer(gif) == GIF_OK;
  for (const Picture& frame : frames) {
    is_ok = is_ok &&
            EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, timing_bytes.size(),
                             timing_bytes.data()) == GIF_OK &&
            EGifPutImageDesc(gif, 0, 0, width, height, false, nullptr) == GIF_OK;
    std::vector<uint8_t> pixels = PixelsOf(frame, zoom);
    for (size_t row = 0; is_ok && row < pixels.size(); row += width) {
      YieldAfter(width);
      is_ok = EGifPutLine(gif, &pixels[row], width) == GIF_OK;
    }
  }
  return is_ok;
}

}  // namespace

uint32_t ZoomFor(const Picture& picture, uint32_t max_side) {
  constexpr uint32_t kMaxZoom = 16;
  return std::clamp(max_side / std::max(picture.width, picture.height), 1U, kMaxZoom);
}

absl::StatusOr<std::string> WritePng(const Picture& picture, uint32_t zoom) {
  // Row by row, so that it can yield. libpng's error handler may throw, but must not return.
  const auto fail = [](png_structp, png_const_charp why) { throw std::runtime_error(why); };
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, nullptr);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_write_struct(&png, &info); };
  if (info == nullptr) return absl::InternalError("cannot make a PNG");

  std::string file;
  const auto append = [](png_structp to, png_bytep bytes, size_t count) {
    static_cast<std::string*>(png_get_io_ptr(to))->append(bytes, bytes + count);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  const uint32_t width = picture.width * zoom;
  png_set_IHDR(png, info, width, picture.height * zoom, 8, PNG_COLOR_TYPE_PALETTE,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  const Palette palette = MakePalette();
  png_set_PLTE(png, info, reinterpret_cast<png_const_colorp>(palette.data()), palette.size());
  png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
  png_write_info(png, info);
  const std::vector<uint8_t> pixels = PixelsOf(picture, zoom);
  for (size_t row = 0; row < pixels.size(); row += width) {
    YieldAfter(width);
    png_write_row(png, &pixels[row]);
  }
  png_write_end(png, info);
  return file;
}

absl::StatusOr<std::string> WriteGif(std::span<const Picture> frames, uint32_t zoom) {
  std::string file;
  const auto append = [](GifFileType* gif, const GifByteType* bytes, int count) {
    static_cast<std::string*>(gif->UserData)->append(bytes, bytes + count);
    return count;
  };
  int error = 0;
  const auto close = [&](GifFileType* gif) { return EGifCloseFile(gif, &error); };
  std::unique_ptr<GifFileType, decltype(close)> gif(EGifOpen(&file, append, &error), close);
  if (gif == nullptr || !PutFrames(gif.get(), frames, zoom) || close(gif.release()) != GIF_OK) {
    return absl::InternalError("cannot make a GIF");
  }
  return file;
}

}  // namespace quern::life
