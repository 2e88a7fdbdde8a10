#include "kernels/formula/table/csv_column.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace quern::formula {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Such as 192.168.100.200, which would pass for a number with points between its thousands.
bool IsIpAddress(std::string_view text) {
  const auto is_byte = [](std::string_view part) { return part.size() < 3 || part <= "255"; };
  return std::ranges::count(text, '.') == 3 &&
         std::ranges::all_of(std::vector<std::string_view>(absl::StrSplit(text, '.')), is_byte);
}

std::string_view NameOf(DateOrder order) {
  return order == DateOrder::kMdy   ? "month, day, year"
         : order == DateOrder::kDmy ? "day, month, year"
                                    : "year, month, day";
}

// Such as "12.5 kg".
bool IsNumberWithUnit(std::string_view text) {
  const size_t gap = text.rfind(' ');
  return gap != std::string_view::npos && text.size() - gap <= 5 &&
         std::ranges::none_of(text.substr(gap), IsDigit) && ReadNumber(text.substr(0, gap)).Any();
}

}  // namespace

void CsvColumn::DateRange::Add(const std::optional<double>& date) {
  has_all &= date.has_value();
  first = std::min(first, date.value_or(first));
  last = std::max(last, date.value_or(last));
}

void CsvColumn::Inspect(const Field& field) {
  if (field.text.empty() || IsText(field) || InspectPlainNumber(field)) return;
  if (const std::optional<DateInDigits> date = ReadDateInDigits(field.text)) {
    InspectDate(*date);
  } else {
    InspectNumber(field);
  }
}

// Handles a field such as -12.5 by its shape alone, without converting it. Returns false for any
// other.
bool CsvColumn::InspectPlainNumber(const Field& field) {
  Scanner in("number", absl::StripAsciiWhitespace(field.text));
  const bool is_negative = in.Consume('-');
  const std::string_view whole = in.TakeWhile(IsDigit);
  const bool has_point = in.Consume('.');
  const std::string_view fraction = in.TakeWhile(IsDigit);
  if (!in.AtEnd() || whole.empty()) return false;

  if (has_point) {
    numbers_.saw_american |= fraction.size() != 3 || whole.size() > 3 || whole.front() == '0';
  }
  const bool is_long = HasTooManyDigits(whole);
  const bool is_padded = whole.size() > 1 && whole.front() == '0';
  if (!has_point && (is_long || (is_padded && !is_negative))) {
    if (!first_identifier_) first_identifier_ = field;
  } else if ((has_point || is_negative) && !first_quantity_) {
    first_quantity_ = field;
  }
  return true;
}

void CsvColumn::InspectNumber(const Field& field) {
  const Interpretations number = ReadNumber(field.text);
  if (number.american || absl::StrContains(field.text, ',')) {
    numbers_.Note(number);
  } else if (number.european && !IsIpAddress(field.text)) {
    has_grouping_points_ = true;
  }
  // 12E3 and +4412 could be identifiers too.
  const bool is_code = std::ranges::all_of(absl::StripPrefix(field.text, "+"), absl::ascii_isalnum);
  if (number.Any() && !is_code && !first_quantity_) first_quantity_ = field;
}

void CsvColumn::InspectDate(const DateInDigits& date) {
  const bool is_date = date.mdy || date.dmy || date.ymd;
  if (date.has_short_year && date.separator != '/') {
    has_code_ |= !is_date || (date.separator == '.' && !date.is_padded);
  }
  if (!is_date) return;
  has_dotted_date_ |= date.separator == '.';
  dates_.Note({date.mdy, date.dmy});
  mdy_.Add(date.mdy);
  dmy_.Add(date.dmy);
  ymd_.Add(date.ymd);
}

void CsvColumn::AddConventionsTo(FileConventions& file) const {
  if (is_text_ || HoldsIdentifiers()) return;
  file.numbers.Add(numbers_);
  // Dates with dots put the day first whatever those with slashes do.
  if (!HoldsCodes() && !has_dotted_date_) file.dates.Add(dates_);
}

double CsvColumn::Convert(const Field& field, TextPool& texts) {
  if (field.text.empty() && !(field.is_quoted && options_->quoted_is_text)) return blank();
  if (IsText(field)) return texts.Add(field.Unescaped());
  if (!HoldsIdentifiers()) {
    std::optional<double> number = ToNumber(field);
    if (!number) number = ToDate(field);
    if (number) {
      ++number_count_;
      return *number;
    }
  }
  if (const std::optional<double> constant = ConstantNamed(field.text)) return *constant;
  if (text_count_++ == 0) first_text_ = field;
  return texts.Add(field.Unescaped());
}

std::optional<double> CsvColumn::ToNumber(const Field& field) {
  const Interpretations number = ReadNumber(field.text);
  if (number.american == number.european) return number.american;
  const bool has_comma = absl::StrContains(field.text, ',');
  if (!number.american && !has_comma && !has_grouping_points_ && !numbers_.saw_european) {
    return std::nullopt;  // An IP address.
  }
  if (options_->decimal_mark) {
    const bool is_point = options_->decimal_mark == DecimalMark::kPoint;
    if (const std::optional<double> value = is_point ? number.american : number.european) {
      return value;
    }
    return Refuse(field,
                  absl::StrCat("is no number with a decimal ", is_point ? "point" : "comma"));
  }
  if (const std::optional<double> chosen = ChooseNumber(number, has_comma)) return chosen;
  if (error_) return error(ERROR_VALUE);
  return Refuse(field,
                absl::StrFormat("could be %s or %s; say which with --decimal point or comma",
                                FormatNumber(*number.american), FormatNumber(*number.european)));
}

// Decides between the readings of 1,234 or 1.234.
std::optional<double> CsvColumn::ChooseNumber(const Interpretations& number, bool has_comma) const {
  if (number.Only()) return number.Only();
  Convention own = numbers_;
  own.saw_european |= has_grouping_points_;
  if (own.IsClear()) return own.Choose(number);

  const Convention& file = file_->numbers;
  // Semicolons as separators suggest decimal commas, but are too weak a sign to read 1.234 as 1234.
  if (file_->separator == ';' && !file.saw_american) {
    return has_comma || file.saw_european ? number.european : std::nullopt;
  }
  if (!has_comma && !file.saw_european) return number.american;
  // In a comma-separated file, a quoted "1,2" in another column is too weak a sign as well.
  if (!has_comma && file_->separator == ',') {
    return file.saw_american ? number.american : std::nullopt;
  }
  return file.Choose(number);
}

std::optional<double> CsvColumn::ToDate(const Field& field) {
  const std::optional<DateInDigits> date = ReadDateInDigits(field.text);
  if (!date) return ReadDate(field.text).Only();
  if (!(date->mdy || date->dmy || date->ymd) || (date->has_short_year && HoldsCodes())) {
    return std::nullopt;
  }
  if (options_->date_order) {
    if (const std::optional<double> value = date->In(*options_->date_order)) return value;
    return Refuse(field, absl::StrCat("is no date in the order ", NameOf(*options_->date_order)));
  }
  if (MayStartWithYear(*date)) {
    return Refuse(field, "could start with the year; say so or not with --dates ymd, dmy or mdy");
  }
  if (const std::optional<double> chosen = ChooseDate(*date)) return chosen;
  return Refuse(field, "could start with the day or the month; say which with --dates dmy or mdy");
}

// Nearly every date such as 15/03/24 could start with the year, but few do. That order counts as
// possible only if it puts the column's dates closer together, or as close and with ISO's dashes.
bool CsvColumn::MayStartWithYear(const DateInDigits& date) const {
  if (!date.mdy && !date.dmy) return true;
  if (!ymd_.has_all) return false;
  const auto loses = [&](const DateRange& other) {
    return !other.has_all || ymd_.days() < other.days() ||
           (ymd_.days() == other.days() && date.separator == '-');
  };
  return loses(mdy_) && loses(dmy_);
}

std::optional<double> CsvColumn::ChooseDate(const DateInDigits& date) const {
  const Interpretations interpretations = {date.mdy, date.dmy};
  if (dates_.saw_american || dates_.saw_european) return dates_.Choose(interpretations);
  return date.separator == '.' ? date.dmy : file_->dates.Choose(interpretations);
}

double CsvColumn::Refuse(const Field& field, std::string_view problem) {
  if (!error_) {
    error_ = {.is_error = true,
              .problem = absl::StrCat(Quote(field.text), " ", problem),
              .offset = field.offset};
  }
  return error(ERROR_VALUE);
}

std::vector<CsvDiagnostic> CsvColumn::Diagnostics(const std::string& name) const {
  std::vector<CsvDiagnostic> diagnostics;
  if (is_text_) return diagnostics;
  const auto warn = [&](const Field& field, std::string problem) {
    diagnostics.push_back({.problem = std::move(problem), .offset = field.offset});
  };
  if (error_) {
    diagnostics.push_back(*error_);
    absl::StrAppend(&diagnostics.back().problem, "; --text ", name, " would keep it as text");
  }
  if (HoldsIdentifiers()) {
    warn(*first_identifier_,
         absl::StrCat(Quote(first_identifier_->text), " is an identifier, so column ", name,
                      " is text, which SUM and the like skip"));
  } else if (first_identifier_) {
    warn(*first_identifier_,
         absl::StrCat(Quote(first_identifier_->text), " is read as a number, since its column has ",
                      Quote(first_quantity_->text), "; --text ", name, " keeps every digit"));
  } else if (first_text_ && (text_count_ <= number_count_ || IsNumberWithUnit(first_text_->text) ||
                             ReadDateInDigits(first_text_->text))) {
    warn(*first_text_,
         absl::StrFormat("%s is text, which SUM and the like skip; column %s has text in %d of its "
                         "%d filled rows",
                         Quote(first_text_->text), name, text_count_, text_count_ + number_count_));
  }
  return diagnostics;
}

}  // namespace quern::formula
