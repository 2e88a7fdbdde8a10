#include "kernels/formula/workbook/workbook.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/formula/workbook/file_kinds.h"
#include "kernels/formula/workbook/grid_builder.h"
#include "kernels/formula/workbook/locale_check.h"

namespace quern::formula {
namespace {

// The XML itself, and at most as much again for each of the raw sheets and the output.
constexpr double kBytesPerXmlByte = 3;
constexpr size_t kChunkBytes = 1 << 20;

struct Edit {
  const StoredResult* cell;
  double value;
};

absl::Status ForEachResult(const RawWorkbook& raw, Grid& grid,
                           absl::FunctionRef<void(int sheet, const Edit&)> take) {
  for (int sheet = 0; sheet < std::ssize(raw.sheets); ++sheet) {
    for (const StoredResult& cell : raw.sheets[sheet].results) {
      YieldAfter();
      GridColumn& column = grid.columns.at({sheet, cell.column});
      if (column.omitted.Has(cell.row)) continue;
      ASSIGN_OR_RETURN(const ColumnView view, column.OnHost());
      const double value = cell_at(view, cell.row);
      if (bits_of(value) != bits_of(cell.value)) take(sheet, {&cell, value});
    }
  }
  return absl::OkStatus();
}

// A piece of a part that one thread rewrites and compresses. No edit crosses its ends.
struct Chunk {
  std::string_view part;
  size_t start, end;
  std::span<const Edit> edits;
  DeflatedChunk* result;
};

void AddChunks(std::string_view part, std::span<const Edit> edits,
               std::vector<DeflatedChunk>& results, std::vector<Chunk>& chunks) {
  results.reserve(part.size() / kChunkBytes + 1);
  for (size_t start = 0; start < part.size(); start = chunks.back().end) {
    size_t end = std::min(part.size(), start + kChunkBytes);
    const size_t count =
        std::ranges::lower_bound(edits, end, {},
                                 [](const Edit& edit) { return size_t{edit.cell->tag_start}; }) -
        edits.begin();
    if (count > 0) end = std::max<size_t>(end, edits[count - 1].cell->value_end);
    chunks.push_back({part, start, end, edits.first(count), &results.emplace_back()});
    edits = edits.subspan(count);
  }
}

}  // namespace

absl::StatusOr<Workbook> Workbook::Read(std::string_view bytes, const Options& options,
                                        ThreadPool& threads,
                                        absl::FunctionRef<absl::Status(double bytes)> reserve) {
  if (!bytes.starts_with("PK\x03\x04") && !bytes.starts_with("PK\x05\x06"))
    return RefuseOtherFile(bytes);
  ASSIGN_OR_RETURN(Package package, Package::Open(bytes));
  RETURN_IF_ERROR(reserve(kBytesPerXmlByte * static_cast<double>(package.xml_bytes())));
  ASSIGN_OR_RETURN(const std::string_view extension, ExtensionOf(package));
  ASSIGN_OR_RETURN(RawWorkbook raw,
                   IsOpenDocument(package) ? ReadOds(package) : ReadXlsx(package, threads));
  if (!options.extension.empty() && !absl::EqualsIgnoreCase(options.extension, extension)) {
    return InvalidInput(
        "output",
        absl::StrCat("a workbook keeps its format, so this one must be saved as .", extension,
                     ", not as ", Quote(absl::StrCat(".", options.extension))));
  }
  raw.names.seed = options.seed;
  ASSIGN_OR_RETURN(Grid grid, BuildGrid(raw, threads, reserve));
  return Workbook(std::move(package), std::move(raw), std::move(grid), threads);
}

absl::Status Workbook::CheckLocale(Grid& grid) {
  return formula::CheckLocale(raw_, grid, raw_.warnings);
}

absl::Status Workbook::FindChanges(Grid& grid, double tolerance,
                                   absl::FunctionRef<void(const Change&)> report) const {
  return ForEachResult(raw_, grid, [&](int sheet, const Edit& edit) {
    const double old = edit.cell->value;
    if (std::abs(edit.value - old) <= tolerance * std::max(std::abs(edit.value), std::abs(old)))
      return;
    report({{sheet, edit.cell->column}, edit.cell->row, old, edit.value});
  });
}

absl::StatusOr<std::string> Workbook::Write(Grid& grid) const {
  std::vector<std::vector<Edit>> by_sheet(raw_.sheets.size());
  RETURN_IF_ERROR(ForEachResult(
      raw_, grid, [&](int sheet, const Edit& edit) { by_sheet[sheet].push_back(edit); }));
  std::map<std::string, std::vector<Edit>> edits;
  for (size_t sheet = 0; sheet < by_sheet.size(); ++sheet) {
    if (!by_sheet[sheet].empty())
      std::ranges::copy(std::exchange(by_sheet[sheet], {}),
                        std::back_inserter(edits[raw_.sheets[sheet].part]));
  }
  std::map<std::string, std::vector<DeflatedChunk>> parts;
  std::vector<Chunk> chunks;
  for (const auto& [name, list] : edits)
    AddChunks(TextOf(raw_.parts.at(name)), list, parts[name], chunks);

  RETURN_IF_ERROR(TryInParallel(*threads_, chunks.size(), [&](size_t index) {
    const Chunk& chunk = chunks[index];
    std::string xml;
    xml.reserve(2 * kChunkBytes);
    size_t copied = chunk.start;
    for (const auto& [cell, value] : chunk.edits) {
      YieldAfter();
      xml += chunk.part.substr(copied, cell->tag_start - copied);
      raw_.write_cell(chunk.part, *cell, value, *grid.texts, xml);
      copied = cell->value_end;
    }
    xml += chunk.part.substr(copied, chunk.end - copied);
    *chunk.result = DeflatedChunk::Of(xml, /*is_last=*/chunk.end == chunk.part.size());
    return absl::OkStatus();
  }));
  if (const std::optional<TextEdit>& mark = raw_.recalculation_mark;
      mark && !grid.omissions.empty()) {
    ASSIGN_OR_RETURN(const HostBuffer part, package_.Read(mark->part));
    const std::string_view xml = TextOf(part);
    parts[mark->part] = {DeflatedChunk::Of(
        absl::StrCat(xml.substr(0, mark->start), mark->text, xml.substr(mark->end)),
        /*is_last=*/true)};
  }
  return package_.With(parts);
}

}  // namespace quern::formula
