#include "base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/work_context.h"

namespace quern {

absl::Status Gunzip(std::string_view subject, std::string_view bytes,
                    absl::FunctionRef<absl::Status(std::string_view)> take) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
                  .avail_in = static_cast<uInt>(bytes.size())};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const absl::Cleanup end = [&] { inflateEnd(&stream); };

  std::string piece(size_t{1} << 18, '\0');
  while (true) {
    Yield();
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) {
      return InvalidInput(
          subject,
          absl::StrCat("its gzip data is damaged near byte ", bytes.size() - stream.avail_in, ": ",
                       stream.msg != nullptr ? stream.msg : "it ends too soon"));
    }
    RETURN_IF_ERROR(take({piece.data(), piece.size() - stream.avail_out}));
    if (result == Z_OK) continue;
    if (stream.avail_in == 0) return absl::OkStatus();
    inflateReset(&stream);
  }
}

}  // namespace quern
