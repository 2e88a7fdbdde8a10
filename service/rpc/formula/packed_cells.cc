#include "service/rpc/formula/packed_cells.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "service/rpc/common/files.h"
#include "service/rpc/formula/cell_messages.h"

namespace quern::service {

using formula::Value;

absl::StatusOr<formula::Column> Unpack(Resources& resources, const v1::PackedCells& packed) {
  ASSIGN_OR_RETURN(const FileContents file, OpenBytes(resources, packed.doubles(), "doubles"));
  if (file.bytes.size() % sizeof(double) != 0) {
    return InvalidInput("table", absl::StrCat(file.bytes.size(), " bytes are not whole doubles"));
  }
  auto texts = std::make_shared<formula::TextPool>();
  std::vector<double> others;
  for (const v1::Cell& cell : packed.others()) {
    ASSIGN_OR_RETURN(const Value value, FromProto(cell));
    others.push_back(value.In(*texts));
  }
  ASSIGN_OR_RETURN(HostBuffer cells, HostBuffer::CopyOf(file.bytes));
  for (double& cell : cells.As<double>()) {
    YieldAfter();
    if (formula::is_number(cell)) continue;
    const auto index = static_cast<uint32_t>(std::bit_cast<uint64_t>(cell));
    if (std::isnan(cell) && index >= others.size()) {
      return InvalidInput(
          "table",
          absl::StrCat("the NaN in row ", &cell - cells.As<double>().data() + 2,
                       " stands for entry ", index, " of others, which has ", others.size()));
    }
    cell = std::isnan(cell) ? others[index] : formula::error(formula::ERROR_NUM);
  }
  return formula::Column::FromCells(std::move(cells), std::move(texts));
}

absl::Status Pack(Resources& resources, const formula::Column& column, v1::PackedCells& packed) {
  constexpr uint64_t kQuietNan = uint64_t{0x7FF8} << 48;
  ASSIGN_OR_RETURN(const std::span<const double> cells, column.cells->OnHost<double>());
  std::string doubles(cells.size_bytes(), '\0');
  absl::flat_hash_map<uint64_t, uint32_t> indices;
  for (size_t row = 0; row < cells.size(); ++row) {
    YieldAfter();
    const double cell = cells[row];
    auto bits = std::bit_cast<uint64_t>(cell);
    if (!formula::is_number(cell)) {
      const auto [entry, is_new] = indices.try_emplace(bits, packed.others_size());
      if (is_new) {
        ToProto(formula::is_text(cell) ? Value::From(cell, *column.texts) : Value{cell},
                *packed.add_others());
      }
      bits = kQuietNan | entry->second;
    }
    std::memcpy(&doubles[row * sizeof(bits)], &bits, sizeof(bits));
  }
  return ReturnData(resources, std::move(doubles), *packed.mutable_doubles());
}

}  // namespace quern::service
