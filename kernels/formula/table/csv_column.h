#pragma once

// Decides what the fields of one CSV column mean: numbers with which decimal mark, dates in which
// order, or identifiers.

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "kernels/formula/cells/text_pool.h"
#include "kernels/formula/cells/text_to_number.h"
#include "kernels/formula/table/csv.h"
#include "kernels/formula/table/csv_dialect.h"

namespace quern::formula {

// Which way numbers or dates are written, judging by the fields that can be read only one way.
struct Convention {
  void Note(const Interpretations& field) {
    saw_american |= field.american && !field.european;
    saw_european |= field.european && !field.american;
  }

  void Add(const Convention& other) {
    saw_american |= other.saw_american;
    saw_european |= other.saw_european;
  }

  bool IsClear() const { return saw_american != saw_european; }

  std::optional<double> Choose(const Interpretations& field) const {
    if (!IsClear() || field.Only()) return field.Only();
    return saw_american ? field.american : field.european;
  }

  bool saw_american = false;
  bool saw_european = false;
};

// What a column falls back on where its own fields do not decide.
struct FileConventions {
  char separator = ',';
  Convention numbers;
  Convention dates;
};

// Pass every field of the column to Inspect, and then each again to Convert. The options and the
// conventions must outlive it.
class CsvColumn {
 public:
  CsvColumn(const CsvOptions& options, const FileConventions& file)
      : options_(&options), file_(&file) {}

  void MakeText() { is_text_ = true; }
  bool is_text() const { return is_text_; }

  void Inspect(const Field& field);
  // Call this between the two passes.
  void AddConventionsTo(FileConventions& file) const;
  // Returns #VALUE! for an ambiguous field.
  double Convert(const Field& field, TextPool& texts);

  bool has_error() const { return error_.has_value(); }
  // Only their `is_error`, `problem` and `offset` are set. `name` is as --text takes it.
  std::vector<CsvDiagnostic> Diagnostics(const std::string& name) const;

 private:
  // The days that the column's dates cover if they are read in one order.
  struct DateRange {
    void Add(const std::optional<double>& date);
    double days() const { return last - first; }

    double first = std::numeric_limits<double>::infinity();
    double last = -std::numeric_limits<double>::infinity();
    bool has_all = true;
  };

  bool IsText(const Field& field) const {
    return is_text_ || (field.is_quoted && options_->quoted_is_text);
  }
  bool HoldsIdentifiers() const { return first_identifier_ && !first_quantity_; }
  bool HoldsCodes() const { return has_code_ && !options_->date_order; }
  bool MayStartWithYear(const DateInDigits& date) const;

  bool InspectPlainNumber(const Field& field);
  void InspectNumber(const Field& field);
  void InspectDate(const DateInDigits& date);

  std::optional<double> ToNumber(const Field& field);
  std::optional<double> ChooseNumber(const Interpretations& number, bool has_comma) const;
  std::optional<double> ToDate(const Field& field);
  std::optional<double> ChooseDate(const DateInDigits& date) const;
  double Refuse(const Field& field, std::string_view problem);

  const CsvOptions* options_;
  const FileConventions* file_;
  bool is_text_ = false;

  Convention numbers_;
  // As in 1.234.567. That is evidence for this column only, not for the file.
  bool has_grouping_points_ = false;
  std::optional<Field> first_identifier_;
  std::optional<Field> first_quantity_;  // A number that no identifier looks like.

  Convention dates_;
  DateRange mdy_, dmy_, ymd_;
  bool has_dotted_date_ = false;
  // Whether it has a code such as 20-45-77 or 1.2.13. Then 10-11-12 is a code too, not a date.
  bool has_code_ = false;

  size_t number_count_ = 0;
  size_t text_count_ = 0;
  std::optional<Field> first_text_;
  std::optional<CsvDiagnostic> error_;
};

}  // namespace quern::formula
