#include "kernels/formula/sheet.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern::formula {
namespace {

// Moves columns' texts into the sheet's pool.
class TextMerger {
 public:
  explicit TextMerger(TextPool& pool) : pool_(pool) {}

  absl::StatusOr<std::shared_ptr<const ResidentData>> CellsOf(const Column& column) {
    if (column.content != Content::kAny) return column.cells;
    Translation& translation = translations_[column.texts.get()];
    for (u32 id = translation.cells.size(); id < column.texts->size(); ++id) {
      translation.cells.push_back(pool_.Add(column.texts->text(id)));
      translation.changes_ids |= content_of(translation.cells.back()) != id;
    }
    if (!translation.changes_ids) return column.cells;

    ASSIGN_OR_RETURN(const std::span<const double> cells, column.cells->OnHost<double>());
    ASSIGN_OR_RETURN(HostBuffer translated, HostBuffer::CopyOf(cells));
    for (double& cell : translated.As<double>()) {
      if (is_text(cell)) cell = translation.cells[content_of(cell)];
    }
    return std::make_shared<const ResidentData>(std::move(translated));
  }

 private:
  struct Translation {
    std::vector<double> cells;
    bool changes_ids = false;
  };

  TextPool& pool_;
  std::map<const TextPool*, Translation> translations_;
};

absl::Status AddInputs(const Table& table, std::span<const Formula> formulas, Sheet& sheet) {
  TextMerger merger(*sheet.texts);
  for (const int index : InputColumns(table, formulas)) {
    const Column& column = table.columns[index];
    ASSIGN_OR_RETURN(std::shared_ptr<const ResidentData> cells, merger.CellsOf(column));
    sheet.columns[index] = {std::move(cells), static_cast<int64_t>(column.length()), blank(),
                            column.content};
  }
  for (auto& [index, column] : sheet.columns) {
    column.header = table.columns[index].header.In(*sheet.texts);
  }
  return absl::OkStatus();
}

absl::Status AddOutput(const Table& table, const Formula& formula, Sheet& sheet) {
  const auto refuse = [&](std::string_view why) {
    return InvalidInput("formula", absl::StrCat(formula.name(), " ", why));
  };
  if (formula.column < static_cast<int>(table.columns.size())) {
    return refuse(absl::StrCat("would overwrite the table; the first free column is ",
                               ColumnName(static_cast<int>(table.columns.size()))));
  }
  if (formula.first_row < table.first_row) {
    return refuse("is in the row of headers; start in row 2");
  }
  const SheetColumn unknown{nullptr, sheet.rows, blank(), Content::kAny};
  if (!sheet.columns.emplace(formula.column, unknown).second) {
    return refuse("is in a column that another formula fills");
  }
  for (const Node& node : formula.nodes) node.literal.In(*sheet.texts);
  return absl::OkStatus();
}

Content ContentOf(double cell) {
  return is_number(cell) ? Content::kNumbers : is_text(cell) ? Content::kAny : Content::kAnyButText;
}

Content ContentOfReference(const Sheet& sheet, const Formula& formula, const Area& cell) {
  const auto found = sheet.columns.find(cell.first_column);
  if (found == sheet.columns.end()) return Content::kAnyButText;
  const SheetColumn& column = found->second;
  const int64_t offset = sheet.Offset(cell.top);
  const int64_t first = offset + (cell.top.is_absolute ? 0 : formula.first_row - sheet.first_row);
  const int64_t last = offset + (cell.top.is_absolute ? 0 : sheet.rows - 1);
  if (first < 0 && is_text(column.header)) return Content::kAny;
  return first < 0 || last >= column.length ? std::max(column.content, Content::kMostlyNumbers)
                                            : column.content;
}

Content ContentOfCall(const Node& call, std::span<const Content> earlier) {
  switch (call.function->form) {
    case Function::Form::kNumeric:
      return Content::kMostlyNumbers;
    case Function::Form::kAggregate:
      return call.function->fold == FOLD_TRUTHS ? Content::kAnyButText : Content::kMostlyNumbers;
    case Function::Form::kTest:
      return Content::kAnyButText;
    case Function::Form::kText:
      return Content::kAny;
    case Function::Form::kChoice:
      break;
  }
  Content widest = Content::kAnyButText;
  for (const Node::Argument& argument : call.arguments) {
    widest = std::max(widest, earlier[argument.node]);
  }
  return widest;
}

}  // namespace

absl::StatusOr<Sheet> Sheet::Create(const Table& table, std::span<const Formula> formulas,
                                    std::span<const Stage> stages) {
  Sheet sheet{.first_row = table.first_row,
              .rows = static_cast<int64_t>(table.rows()),
              .texts = std::make_shared<TextPool>()};
  RETURN_IF_ERROR(AddInputs(table, formulas, sheet));
  for (const Formula& formula : formulas) RETURN_IF_ERROR(AddOutput(table, formula, sheet));
  for (const Stage& stage : stages) {
    for (const size_t index : stage.formulas) {
      const Formula& formula = formulas[index];
      sheet.columns.at(formula.column).content =
          std::max(sheet.ContentsOf(formula).back(), Content::kMostlyNumbers);
    }
  }
  return sheet;
}

std::vector<Content> Sheet::ContentsOf(const Formula& formula) const {
  std::vector<Content> contents;
  for (const Node& node : formula.nodes) {
    switch (node.kind) {
      case Node::Kind::kLiteral:
        contents.push_back(ContentOf(node.literal.cell));
        break;
      case Node::Kind::kCell:
        contents.push_back(ContentOfReference(*this, formula, node.area));
        break;
      case Node::Kind::kRow:
        contents.push_back(Content::kNumbers);
        break;
      case Node::Kind::kCall:
        contents.push_back(ContentOfCall(node, contents));
        break;
    }
  }
  return contents;
}

bool Sheet::OrdersText(const Formula& formula) const {
  const std::vector<Content> contents = ContentsOf(formula);
  return std::ranges::any_of(formula.nodes, [&](const Node& node) {
    return node.kind == Node::Kind::kCall && node.function->orders_text &&
           contents[node.arguments[0].node] == Content::kAny &&
           contents[node.arguments[1].node] == Content::kAny;
  });
}

std::vector<int> InputColumns(const Table& table, std::span<const Formula> formulas) {
  const int width = static_cast<int>(table.columns.size());
  std::vector<int> areas_starting(width + 1);  // Less those that ended before.
  for (const Formula& formula : formulas) {
    for (const Area& area : formula.References()) {
      ++areas_starting[std::min(area.first_column, width)];
      --areas_starting[std::min(area.last_column + 1, width)];
    }
  }
  std::vector<int> columns;
  for (int index = 0, areas = 0; index < width; ++index) {
    if (areas += areas_starting[index]; areas > 0) columns.push_back(index);
  }
  return columns;
}

bool NeedsPyramid(const Area& area) {
  return area.top.is_absolute != area.bottom.is_absolute ||
         std::abs(area.bottom.row - area.top.row) >= int64_t{3} * FAN_OUT;
}

size_t PyramidSize(int64_t length) { return length / (FAN_OUT - 1); }

bool IsFixedAggregate(const Node& node) {
  return !node.arguments.empty() &&
         std::ranges::all_of(node.arguments, [](const Node::Argument& argument) {
           return argument.range && argument.range->top.is_absolute &&
                  argument.range->bottom.is_absolute;
         });
}

}  // namespace quern::formula
