#include <algorithm>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/text.h"
#include "kernels/formula/cells/typed_text.h"
#include "kernels/formula/table/csv.h"
#include "kernels/formula/table/csv_dialect.h"

namespace quern::formula {
namespace {

// Which way a file writes something, judging by the fields that can be read only one way.
struct Convention {
  bool saw_american = false;
  bool saw_european = false;

  void Note(const Readings& field) {
    saw_american |= field.american && !field.european;
    saw_european |= field.european && !field.american;
  }

  std::optional<double> Choose(const Readings& field) const {
    if (saw_american == saw_european || field.Only()) return field.Only();
    return saw_american ? field.american : field.european;
  }
};

// Goes over the file twice: first for its size and its conventions, then for its cells.
class CsvReader {
 public:
  CsvReader(std::string_view text, const CsvOptions& options)
      : in_("table", text), options_(options) {
    separator_ = DetectSeparator(in_);
    SkipTitle(in_, separator_);
  }

  absl::StatusOr<Table> Read() {
    RETURN_IF_ERROR(Survey());
    const size_t header_rows = options_.has_header ? 1 : 0;
    std::vector<HostBuffer> cells(width_);
    for (HostBuffer& column : cells) {
      ASSIGN_OR_RETURN(column, HostBuffer::Allocate((rows_ - header_rows) * sizeof(double)));
      std::ranges::fill(column.As<double>(), blank());
    }

    std::vector<double> headers(width_, blank());
    RETURN_IF_ERROR(ForEachRow([&](size_t row, std::span<const Field> fields) -> absl::Status {
      for (size_t column = 0; column < fields.size() && row < rows_; ++column) {
        ASSIGN_OR_RETURN(const double cell, Convert(fields[column]));
        (row < header_rows ? headers[column] : cells[column].As<double>()[row - header_rows]) =
            cell;
      }
      return absl::OkStatus();
    }));

    Table table{.first_row = options_.has_header ? 2 : 1};
    for (size_t column = 0; column < width_; ++column) {
      table.columns.push_back(Column::FromCells(std::move(cells[column]), texts_));
      table.columns.back().header = Value::From(headers[column], *texts_);
    }
    return table;
  }

 private:
  absl::Status ForEachRow(
      absl::FunctionRef<absl::Status(size_t, std::span<const Field>)> visit) const {
    Scanner in = in_;
    std::vector<Field> fields;
    bool is_one_column = false;
    for (size_t row = 0; !in.AtEnd();) {
      RETURN_IF_ERROR(ReadRecord(in, separator_, fields));
      // In a table of one column, an empty line is a blank cell.
      if (row == 0) is_one_column = fields.size() == 1;
      const bool keeps_empty = fields.size() == 1
                                   ? is_one_column && row > 0
                                   : options_.keep_empty_rows || options_.quoted_is_text;
      if (keeps_empty || !std::ranges::all_of(fields, &Field::IsEmpty)) {
        RETURN_IF_ERROR(visit(row++, fields));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Survey() {
    RETURN_IF_ERROR(ForEachRow([&](size_t row, std::span<const Field> fields) {
      if (fields.size() > 1 || !fields.front().IsEmpty()) rows_ = row + 1;
      width_ = std::max(width_, fields.size());
      if (rows_ * width_ > kMaxCsvCells) {
        return in_.ErrorAt(
            fields.front().offset,
            absl::StrCat("a CSV table may have ", kMaxCsvCells, " cells; upload arrays instead"));
      }
      for (const Field& field : fields) NoteConventions(field);
      return absl::OkStatus();
    }));
    return rows_ > 0 ? absl::OkStatus() : in_.Error("the table is empty");
  }

  bool IsText(const Field& field) const { return field.is_quoted && options_.quoted_is_text; }

  void NoteConventions(const Field& field) {
    if (IsText(field)) return;
    // Only a comma speaks for decimal commas: 192.168.100.200 is no evidence.
    if (absl::StrContains(field.text, ',')) {
      numbers_.Note(ReadNumber(field.text));
    } else if (!numbers_.saw_american) {
      const Readings number = ReadNumber(field.text);
      numbers_.saw_american = number.american && !number.european;
    }
    dates_.Note(ReadDate(field.text));
  }

  // Decides between the readings of 1,234 or 1.234.
  std::optional<double> ChooseNumber(const Readings& number, bool has_comma) const {
    if (number.Only()) return number.Only();
    if (!has_comma && !numbers_.saw_european) return number.american;
    // Between commas, one quoted "1,2" is too little to make 1.234 a thousand times larger.
    if (!has_comma && separator_ == ',')
      return numbers_.saw_american ? number.american : std::nullopt;
    if (separator_ == ';' && !numbers_.saw_american) return number.european;
    return numbers_.Choose(number);
  }

  absl::StatusOr<double> Convert(const Field& field) {
    if (IsText(field)) return texts_->Add(field.text);
    if (field.text.empty()) return blank();

    const Readings number = ReadNumber(field.text);
    if (number.american || (number.european && numbers_.saw_european)) {
      const std::optional<double> chosen = ChooseNumber(number, absl::StrContains(field.text, ','));
      if (chosen) return *chosen;
      return in_.ErrorAt(
          field.offset,
          absl::StrFormat("%s could be %s or %s; save numbers without thousands separators",
                          Quote(field.text), FormatNumber(*number.american),
                          FormatNumber(*number.european)));
    }
    if (const Readings date = ReadDate(field.text); date.Any()) {
      if (const std::optional<double> chosen = dates_.Choose(date)) return *chosen;
      return in_.ErrorAt(field.offset, absl::StrCat(Quote(field.text),
                                                    " could start with the day or the month; "
                                                    "save dates as 2024-12-31"));
    }
    if (absl::EqualsIgnoreCase(field.text, "true")) return logical(true);
    if (absl::EqualsIgnoreCase(field.text, "false")) return logical(false);
    const std::optional<double> named = ErrorNamed(field.text);
    return named ? *named : texts_->Add(field.text);
  }

  Scanner in_;  // At the first row.
  const CsvOptions options_;
  char separator_;
  size_t rows_ = 0;
  size_t width_ = 0;
  Convention numbers_;
  Convention dates_;
  std::shared_ptr<TextPool> texts_ = std::make_shared<TextPool>();
};

}  // namespace

absl::StatusOr<Table> ReadCsv(std::string_view file, const CsvOptions& options) {
  ASSIGN_OR_RETURN(const std::string text, DecodeText("table", file));
  return CsvReader(text, options).Read();
}

}  // namespace quern::formula
