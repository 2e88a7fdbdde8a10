#include "kernels/life/formats/images.h"

#include <gif_lib.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"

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
            EGifPutImageDesc(gif, 0, 0, width, height, false, nullptr) == GIF_OK &&
            EGifPutLine(gif, PixelsOf(frame, zoom).data(), width * height) == GIF_OK;
  }
  return is_ok;
}

}  // namespace

uint32_t ZoomFor(const Picture& picture, uint32_t max_side) {
  constexpr uint32_t kMaxZoom = 16;
  return std::clamp(max_side / std::max(picture.width, picture.height), 1U, kMaxZoom);
}

absl::StatusOr<std::string> WritePng(const Picture& picture, uint32_t zoom) {
  const Palette palette = MakePalette();
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = picture.width * zoom,
                  .height = picture.height * zoom,
                  .format = PNG_FORMAT_RGB_COLORMAP,
                  .colormap_entries = palette.size()};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, '\0');
  if (png_image_write_to_memory(&image, file.data(), &size, 0, PixelsOf(picture, zoom).data(), 0,
                                palette.data()) == 0) {
    return absl::InternalError(absl::StrCat("cannot make a PNG: ", image.message));
  }
  file.resize(size);
  return file;
}

absl::StatusOr<std::string> WriteGif(std::span<const Picture> frames, uint32_t zoom) {
  std::string file;
  const auto append = [](GifFileType* gif, const GifByteType* bytes, int count) {
    static_cast<std::string*>(gif->UserData)->append(bytes, bytes + count);
    return count;
  };
  int error = 0;
  GifFileType* const gif = EGifOpen(&file, append, &error);
  const bool has_frames = gif != nullptr && PutFrames(gif, frames, zoom);
  if (gif == nullptr || EGifCloseFile(gif, &error) != GIF_OK || !has_frames) {
    return absl::InternalError("cannot make a GIF");
  }
  return file;
}

}  // namespace quern::life
