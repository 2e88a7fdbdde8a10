#include "kernels/arrays/elements/array.h"

#include <format>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/big_integer.h"
#include "base/errors.h"

namespace quern::arrays {
namespace {

constexpr uint32_t kArchiveVersion = 1;

}  // namespace

absl::StatusOr<u64> ParseElement(int type, std::string_view text) {
  if (type == F64) {
    if (double value = 0; absl::SimpleAtod(text, &value)) return bits_of(value);
  } else if (type == F32) {
    if (float value = 0; absl::SimpleAtof(text, &value)) return bits_of_float(value);
  }
  if (const absl::StatusOr<mpz_class> value = ParseBigInteger("number", text); value.ok()) {
    if (is_float(type)) return to_float(type, value->get_d());
    const mpz_class least = is_signed(type) ? -mpz_class(sign_bit(type)) : mpz_class(0);
    if (*value >= least && *value <= identity(FOLD_MIN, type)) {
      return (*value < 0 ? -value->get_ui() : value->get_ui()) & all_bits(type);
    }
  }
  return InvalidInput("number", absl::StrCat(Quote(text), " is not a value of ", kTypeNames[type]));
}

std::string FormatElement(int type, u64 bits) {
  if (is_nan(type, bits)) return "nan";
  if (type == F32) return std::format("{}", float_of(bits));
  if (type == F64) return std::format("{}", double_of(bits));
  return is_signed(type) ? absl::StrCat(static_cast<i64>(widened(type, bits))) : absl::StrCat(bits);
}

Array Array::OnHost(int type, HostBuffer elements) {
  return {type, std::make_shared<const ResidentData>(std::move(elements))};
}

Array Array::FromColumn(const formula::Column& column) {
  return {F64, column.cells, Cells{column.content, column.texts}};
}

absl::StatusOr<Array> Array::Load(ArchiveReader& archive) {
  archive.GetVersion("array", kArchiveVersion);
  Array array{archive.Get<int32_t>()};
  if (archive.Get<bool>()) {
    ASSIGN_OR_RETURN(const formula::Column column, formula::Column::Load(archive));
    return FromColumn(column);
  }
  ASSIGN_OR_RETURN(array.data, ResidentData::Load(archive));
  return array;
}

absl::Status Array::Save(ArchiveWriter& archive) const {
  archive.PutVersion(kArchiveVersion);
  archive.Put(int32_t{type}, cells.has_value());
  if (!cells) return data->Save(archive);
  return formula::Column{data, cells->content, cells->texts}.Save(archive);
}

absl::StatusOr<u64> Array::At(uint64_t index) const {
  u64 bits = 0;
  RETURN_IF_ERROR(
      data->Read(index * SizeOf(type), SizeOf(type), [&](std::span<const std::byte> bytes) {
        std::memcpy(&bits, bytes.data(), bytes.size());
        return absl::OkStatus();
      }));
  return bits;
}

}  // namespace quern::arrays
