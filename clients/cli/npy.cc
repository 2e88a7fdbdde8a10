#include "clients/cli/npy.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/scanner.h"
#include "base/status_macros.h"

namespace quern::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxDimensions = 64;  // As in NumPy.
constexpr uint64_t kMaxElements = uint64_t{1} << 31;

absl::Status Invalid(std::string_view problem) { return InvalidInput("array", problem); }

struct Header {
  NpyType type{};
  bool is_big_endian = false;
  bool is_fortran_order = false;
  std::vector<uint64_t> shape;
};

// Reads a Python literal such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : in_("array", text) {}

  absl::StatusOr<Header> Parse() {
    if (!Next('{')) return Damaged();
    std::set<std::string_view> keys;
    while (!Next('}')) {
      const std::optional<std::string_view> key = TakeString();
      if (!key || !keys.insert(*key).second || !Next(':')) return Damaged();
      RETURN_IF_ERROR(*key == "descr"           ? TakeType()
                      : *key == "fortran_order" ? TakeOrder()
                      : *key == "shape"         ? TakeShape()
                                                : Damaged());
      if (!Next(',') && in_.Peek() != '}') return Damaged();
    }
    in_.SkipWhitespace();
    if (!in_.AtEnd() || keys.size() != 3) return Damaged();
    return header_;
  }

 private:
  absl::Status Damaged() const {
    return Invalid(absl::StrCat("the .npy header is damaged at its byte ", in_.offset()));
  }

  bool Next(char symbol) {
    in_.SkipWhitespace();
    return in_.Consume(symbol);
  }

  std::optional<std::string_view> TakeString() {
    const char quote = Next('\'') ? '\'' : Next('"') ? '"' : '\0';
    if (quote == '\0') return std::nullopt;
    const std::string_view text = in_.TakeWhile([&](char c) { return c != quote; });
    return in_.Consume(quote) ? std::optional(text) : std::nullopt;
  }

  absl::Status TakeType() {
    if (Next('[')) return Invalid("the .npy file holds records; save one of their fields");
    const std::optional<std::string_view> name = TakeString();
    if (!name || name->size() < 2) return Damaged();
    constexpr std::string_view kTypes[] = {"b1", "i1", "u1", "i2", "u2", "f2",
                                           "i4", "u4", "f4", "i8", "u8", "f8"};
    const std::string_view type = name->substr(1);
    if (std::ranges::count(kTypes, type) == 0) {
      return Invalid(absl::StrCat("the .npy file holds ", Quote(*name),
                                  ", not integers, booleans or floats of up to 64 bits"));
    }
    header_.type = {type[0], static_cast<size_t>(type[1] - '0')};
    header_.is_big_endian = name->starts_with('>');
    if (name->starts_with('<') || header_.is_big_endian || header_.type.size == 1) {
      return absl::OkStatus();
    }
    return Invalid(absl::StrCat("the .npy file's type ", Quote(*name), " names no byte order"));
  }

  absl::Status TakeOrder() {
    in_.SkipWhitespace();
    const std::string_view word = in_.TakeWhile(absl::ascii_isalpha);
    header_.is_fortran_order = word == "True";
    return word == "True" || word == "False" ? absl::OkStatus() : Damaged();
  }

  absl::Status TakeShape() {
    if (!Next('(')) return Damaged();
    while (!Next(')')) {
      if (header_.shape.size() == kMaxDimensions ||
          !absl::SimpleAtoi(in_.TakeWhile(absl::ascii_isdigit), &header_.shape.emplace_back())) {
        return Damaged();
      }
      in_.Consume('L');  // Python 2 wrote long integers so.
      if (!Next(',') && in_.Peek() != ')') return Damaged();
    }
    return absl::OkStatus();
  }

  Scanner in_;
  Header header_;
};

// Leaves the elements in `file`.
absl::StatusOr<Header> TakeHeader(std::string_view& file) {
  if (!IsNpy(file)) {
    return Invalid("this does not begin as a .npy file does; name a file of packed elements .bin");
  }
  constexpr std::string_view kCutShort = "the .npy file ends within its header";
  if (file.size() < 12) return Invalid(kCutShort);
  const int major = static_cast<uint8_t>(file[6]), minor = static_cast<uint8_t>(file[7]);
  if (major < 1 || major > 3 || minor != 0) {
    return Invalid(
        absl::StrCat("the .npy file has version ", major, ".", minor, ", not 1, 2 or 3"));
  }
  const size_t length_bytes = major == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &file[8], length_bytes);
  file.remove_prefix(8 + length_bytes);
  if (length > file.size()) return Invalid(kCutShort);
  const std::string_view text = file.substr(0, length);
  file.remove_prefix(length);
  return HeaderParser(text).Parse();
}

absl::StatusOr<uint64_t> CountElements(const std::vector<uint64_t>& shape) {
  if (std::ranges::count(shape, uint64_t{0}) > 0) return 0;
  uint64_t count = 1;
  for (const uint64_t length : shape) {
    if (length > kMaxElements / count) return Invalid("an array may have 2^31 elements");
    count *= length;
  }
  return count;
}

uint32_t HalfToFloatBits(uint64_t half) {
  const auto exponent = static_cast<int>((half >> 10) & 0x1F);
  const auto fraction = static_cast<uint32_t>(half & 0x3FF);
  const auto sign = static_cast<uint32_t>(half >> 15) << 31;
  if (exponent == 0x1F) return sign | 0x7F800000U | (fraction << 13);
  const auto significand = static_cast<float>(exponent == 0 ? fraction : fraction + 0x400);
  return sign | std::bit_cast<uint32_t>(std::ldexp(significand, std::max(exponent, 1) - 25));
}

// The element's bits, as a type of at least 4 bytes.
uint64_t LoadElement(const Header& header, const char* element) {
  const auto [kind, size] = header.type;
  uint64_t bits = 0;
  for (size_t i = 0; i < size; ++i) {
    bits = (bits << 8) | static_cast<uint8_t>(element[header.is_big_endian ? i : size - 1 - i]);
  }
  if (size >= 4 || kind == 'u') return bits;
  if (kind == 'b') return bits != 0 ? 1 : 0;
  if (kind == 'f') return HalfToFloatBits(bits);
  const uint64_t sign = uint64_t{1} << ((8 * size) - 1);
  return (bits ^ sign) - sign;
}

// Where a Fortran array, whose first index runs fastest, has each element in turn of its rows.
class FortranPlaces {
 public:
  explicit FortranPlaces(const std::vector<uint64_t>& shape) {
    uint64_t stride = 1;
    for (const uint64_t length : shape) {
      if (length > 1) axes_.insert(axes_.begin(), {length, stride});
      stride *= length;
    }
  }

  uint64_t Next() {
    const uint64_t place = place_;
    for (Axis& axis : axes_) {
      place_ += axis.stride;
      if (++axis.index < axis.length) break;
      place_ -= axis.length * axis.stride;
      axis.index = 0;
    }
    return place;
  }

 private:
  struct Axis {
    uint64_t length, stride, index = 0;
  };

  std::vector<Axis> axes_;  // The last first.
  uint64_t place_ = 0;
};

}  // namespace

bool IsNpy(std::string_view file) { return file.starts_with(kMagic); }

absl::StatusOr<NpyArray> ReadNpy(std::string file) {
  std::string_view stored = file;
  ASSIGN_OR_RETURN(const Header header, TakeHeader(stored));
  ASSIGN_OR_RETURN(const uint64_t count, CountElements(header.shape));
  const auto [kind, size] = header.type;
  if (stored.size() != count * size) {
    return Invalid(absl::StrCat(
        "the .npy file has ", stored.size(), " bytes of elements, but its shape needs ",
        count * size,
        stored.size() < count * size ? "; it was cut short" : "; save one array in each file"));
  }
  NpyArray array{{kind == 'b' ? 'u' : kind, std::max<size_t>(size, 4)}, header.shape};
  if (size >= 4 && !header.is_big_endian && !header.is_fortran_order) {
    file.erase(0, file.size() - stored.size());
    array.elements = std::move(file);
    return array;
  }
  array.elements.resize(count * array.type.size);
  FortranPlaces places(header.shape);
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t place = header.is_fortran_order ? places.Next() : i;
    const uint64_t bits = LoadElement(header, &stored[place * size]);
    std::memcpy(&array.elements[i * array.type.size], &bits, array.type.size);
  }
  return array;
}

std::string NpyHeader(NpyType type, uint64_t length) {
  // Padded so that the elements start at byte 128, as NumPy has them.
  constexpr char kLength = 118;
  const std::string fields = absl::StrFormat(
      "{'descr': '<%c%d', 'fortran_order': False, 'shape': (%d,), }", type.kind, type.size, length);
  return absl::StrCat(kMagic, std::string{1, 0, kLength, 0},
                      absl::StrFormat("%-*s\n", kLength - 1, fields));
}

}  // namespace quern::cli
