#include "kernels/formula/table/table.h"

#include <algorithm>

#include "base/work_context.h"

namespace quern::formula {
namespace {

constexpr uint32_t kArchiveVersion = 1;

}  // namespace

Column Column::FromCells(HostBuffer cells, std::shared_ptr<const TextPool> texts) {
  // A single cell of another type sends its whole warp down the slow path, so they must be this
  // rare.
  constexpr size_t kRare = 256;
  size_t others = 0;
  bool has_text = false;
  for (const double cell : cells.As<double>()) {
    others += !is_number(cell);
    has_text |= is_text(cell);
  }
  const Content content = has_text                                      ? Content::kAny
                          : others == 0                                 ? Content::kNumbers
                          : others * kRare <= cells.As<double>().size() ? Content::kMostlyNumbers
                                                                        : Content::kAnyButText;
  return {std::make_shared<const ResidentData>(std::move(cells)), content,
          has_text ? std::move(texts) : nullptr};
}

Column Column::FromNumbers(HostBuffer numbers) {
  std::ranges::replace_if(numbers.As<double>(), std::not_fn(is_number), error(ERROR_NUM));
  return FromCells(std::move(numbers), nullptr);
}

absl::StatusOr<Column> Column::FromValues(std::span<const Value> values) {
  auto texts = std::make_shared<TextPool>();
  ASSIGN_OR_RETURN(HostBuffer cells, HostBuffer::Allocate(values.size() * sizeof(double)));
  std::ranges::transform(values, cells.As<double>().begin(), [&](const Value& value) {
    YieldAfter();
    return value.In(*texts);
  });
  return FromCells(std::move(cells), std::move(texts));
}

absl::StatusOr<Column> Column::Load(ArchiveReader& archive) {
  archive.GetVersion("column", kArchiveVersion);
  Column column{.content = archive.Get<Content>()};
  if (column.content == Content::kAny) {
    auto texts = std::make_shared<TextPool>();
    for (const std::string& text : TextPool::Load(archive)) texts->Add(text);
    column.texts = std::move(texts);
  }
  ASSIGN_OR_RETURN(column.cells, ResidentData::Load(archive));
  return column;
}

absl::Status Column::Save(ArchiveWriter& archive) const {
  archive.PutVersion(kArchiveVersion);
  archive.Put(content);
  if (content == Content::kAny) texts->Save(archive);
  return cells->Save(archive);
}

absl::StatusOr<std::vector<Value>> Column::Values() const {
  ASSIGN_OR_RETURN(const std::span<const double> host_cells, cells->OnHost<double>());
  std::vector<Value> values(host_cells.size());
  std::ranges::transform(host_cells, values.begin(), [&](double cell) {
    return is_text(cell) ? Value::From(cell, *texts) : Value{cell};
  });
  return values;
}

size_t Table::rows() const {
  size_t longest = 0;
  for (const Column& column : columns) longest = std::max(longest, column.length());
  return longest;
}

}  // namespace quern::formula
