#include "kernels/formula/workbook/assembly.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/formula/language/parser.h"

namespace quern::formula {
namespace {

// The first release had other groups and wrong values for some workbooks. With this among their
// texts, Grid::Restore declines its checkpoints of them, and the job starts again.
constexpr std::string_view kCheckpointMark = "(with an epoch, a precision or a span of sheets)";

class TextTranslator {
 public:
  TextTranslator(std::span<const double> shared, const SheetDraft& sheet, TextPool& pool)
      : shared_(shared), sheet_(sheet) {
    for (u32 id = 0; id < sheet.texts->size(); ++id)
      own_.push_back(pool.Add(sheet.texts->text(id)));
  }

  absl::Status Translate(double& cell) const {
    YieldAfter();
    if (!is_text(cell)) return absl::OkStatus();
    const u32 id = content_of(cell) & ~SheetDraft::kSharedText;
    const std::span<const double> cells = id == content_of(cell) ? own_ : shared_;
    if (id >= cells.size())
      return InvalidInput(
          "workbook", absl::StrCat("the sheet ", Quote(sheet_.name), " uses the shared string ", id,
                                   ", which is missing"));
    cell = cells[id];
    return absl::OkStatus();
  }

 private:
  std::span<const double> shared_;
  const SheetDraft& sheet_;
  std::vector<double> own_;
};

absl::StatusOr<GridColumn> LayOut(const SheetDraft::DraftColumn& draft) {
  std::span<const SheetDraft::Constants> constants = draft.constants;
  const bool has_header =
      !constants.empty() && constants[0].bottom == draft.top && is_text(constants[0].value);
  if (has_header) constants = constants.subspan(1);
  const int64_t start = draft.top + has_header,
                length = draft.top == 0 ? 0 : draft.bottom + 1 - start;

  int64_t numbers = 0;
  bool has_text = false;
  for (const SheetDraft::Run& run : draft.runs) numbers += run.bottom - run.top + 1;
  std::shared_ptr<const ResidentData> data;
  if (!constants.empty()) {
    ASSIGN_OR_RETURN(HostBuffer buffer, HostBuffer::Allocate(length * sizeof(double)));
    const std::span<double> cells = buffer.As<double>();
    std::ranges::fill(cells, blank());
    for (const auto& [top, bottom, value] : constants) {
      std::ranges::fill(cells.subspan(top - start, bottom - top + 1), value);
      if (is_number(value)) numbers += bottom - top + 1;
      has_text |= is_text(value);
    }
    data = std::make_shared<const ResidentData>(std::move(buffer));
  }
  GridColumn column(start, length, std::move(data));
  if (has_header) column.header = draft.constants[0].value;
  column.content = has_text                          ? Content::kAny
                   : numbers == length               ? Content::kNumbers
                   : length - numbers <= length / 64 ? Content::kMostlyNumbers
                                                     : Content::kAnyButText;
  return column;
}

// Without the place in the formula, which is not the text that a spreadsheet shows.
std::string ReasonFor(const absl::Status& refusal) {
  const std::string_view message = refusal.message();
  const size_t place = message.find("column "), end = message.find(": ", place);
  return std::string(end == std::string_view::npos ? message : message.substr(end + 2));
}

// Whether the file stores this value for each cell of a run.
bool StoresOnly(const Value& value, const SheetDraft& sheet, int column, const SheetDraft::Run& run,
                const TextPool& texts) {
  using Position = std::pair<int64_t, int>;
  const auto position = [](const StoredResult& cell) { return Position(cell.row, cell.column); };
  for (int64_t row = run.top; row <= run.bottom; ++row) {
    const Position wanted(row, column);
    const auto cell = std::ranges::lower_bound(sheet.results, wanted, {}, position);
    if (cell == sheet.results.end() || position(*cell) != wanted ||
        Value::From(cell->value, texts) != value) {
      return false;
    }
  }
  return true;
}

// A stored result shows that its author knew every name, perhaps from an add-in. So an undefined
// name is #NAME? only where that is sure to change no such result.
absl::StatusOr<Formula> ParseRun(const WorkbookDraft& draft, ColumnId id,
                                 const SheetDraft::Run& run, const TextPool& texts) {
  const SheetDraft& sheet = draft.sheets[id.sheet];
  const Spelling& spelling = sheet.spellings[run.spelling];
  const auto parse = [&](bool takes_undefined_names) {
    return ParseFormula(
        absl::StripPrefix(spelling.text, "="), draft.names,
        {id, run.top, spelling.column, spelling.row,
         spelling.is_array ? Origin::Arrays::kEverywhere : Origin::Arrays::kWhereNeeded,
         takes_undefined_names, run.precision});
  };
  absl::StatusOr<Formula> formula = parse(!run.holds_results);
  if (formula.ok() || !run.holds_results) return formula;
  absl::StatusOr<Formula> with_errors = parse(true);
  if (with_errors.ok() && with_errors->nodes.back().kind == Node::Kind::kLiteral &&
      StoresOnly(with_errors->nodes.back().literal, sheet, id.column, run, texts)) {
    return with_errors;
  }
  return formula;
}

absl::Status AddGroups(const WorkbookDraft& draft, ThreadPool& threads, Reserve reserve,
                       Grid& grid) {
  constexpr size_t kBatch =
      1024;  // Names can make formulas large, so memory is checked as they come.
  constexpr double kBytesPerNode = 3 * sizeof(Node);
  std::vector<std::pair<ColumnId, SheetDraft::Run>> runs;
  for (const auto& [id, column] : grid.columns) {
    for (const SheetDraft::Run& run : draft.sheets[id.sheet].columns[id.column].runs)
      runs.emplace_back(id, run);
  }
  for (size_t first = 0; first < runs.size(); first += kBatch) {
    std::vector<absl::StatusOr<Formula>> formulas(std::min(kBatch, runs.size() - first));
    RETURN_IF_ERROR(TryInParallel(threads, formulas.size(), [&](size_t i) {
      const auto& [id, run] = runs[first + i];
      formulas[i] = ParseRun(draft, id, run, *grid.texts);
      return absl::OkStatus();
    }));
    double nodes = 0;
    for (size_t i = 0; i < formulas.size(); ++i) {
      const auto& [id, run] = runs[first + i];
      if (formulas[i].ok()) {
        nodes += static_cast<double>(formulas[i]->nodes.size());
        grid.AddGroup({*std::move(formulas[i]), run.bottom});
      } else {
        grid.Omit({id, run.top, run.bottom, ReasonFor(formulas[i].status())});
      }
    }
    RETURN_IF_ERROR(reserve(nodes * kBytesPerNode));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Grid> Assemble(WorkbookDraft& draft, ThreadPool& threads, Reserve reserve) {
  if (draft.sheets.empty()) return InvalidInput("workbook", "it has no sheets");
  Grid grid{.texts = std::make_shared<TextPool>(draft.names.epoch)};
  int64_t cells = 0;
  for (const SheetDraft& sheet : draft.sheets) {
    draft.names.sheets.emplace(FoldCase(sheet.name), grid.sheet_names.size());
    grid.sheet_names.push_back(sheet.name);
    for (const SheetDraft::DraftColumn& column : sheet.columns)
      cells += column.bottom - column.top + 1;
  }
  if (cells > kMaxWorkbookCells) return TooManyCells();
  RETURN_IF_ERROR(reserve(static_cast<double>(cells) * sizeof(double)));

  std::vector<double> shared;
  for (const std::string& text : std::exchange(draft.shared_texts, {}))
    shared.push_back(grid.texts->Add(text));
  for (int index = 0; index < std::ssize(draft.sheets); ++index) {
    SheetDraft& sheet = draft.sheets[index];
    const TextTranslator texts(shared, sheet, *grid.texts);
    for (StoredResult& result : sheet.results) RETURN_IF_ERROR(texts.Translate(result.value));
    for (int column = 0; column < std::ssize(sheet.columns); ++column) {
      if (sheet.columns[column].top == 0) continue;
      for (SheetDraft::Constants& constants : sheet.columns[column].constants)
        RETURN_IF_ERROR(texts.Translate(constants.value));
      ASSIGN_OR_RETURN((grid.columns[{index, column}]), LayOut(sheet.columns[column]));
      sheet.columns[column].constants = {};
    }
  }
  RETURN_IF_ERROR(AddGroups(draft, threads, reserve, grid));
  if (draft.names.epoch != 0 || !draft.precisions.empty() ||
      std::ranges::any_of(grid.groups, [](const Group& each) { return each.formula.spans_sheets; }))
    grid.texts->Add(kCheckpointMark);

  for (int index = 0; index < std::ssize(draft.sheets); ++index) {
    for (const auto& [rect, reason] : draft.sheets[index].omissions) {
      for (int column = rect.left; column <= rect.right; ++column) {
        grid.columns.try_emplace({index, column});
        grid.Omit({{index, column}, rect.top, rect.bottom, std::string(reason)});
      }
    }
  }
  return grid;
}

}  // namespace quern::formula
