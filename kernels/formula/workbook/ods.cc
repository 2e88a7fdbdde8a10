// The cells and names of an .ods file, which are all in one part.

#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/text.h"
#include "kernels/formula/workbook/format.h"
#include "kernels/formula/workbook/open_formula.h"
#include "kernels/formula/workbook/xml.h"

namespace quern::formula {
namespace {

constexpr std::string_view kPart = "content.xml";
constexpr absl::CivilDay kUsualEpoch(1899, 12, 30);
constexpr double kDaySeconds = 86'400;
constexpr int64_t kMaxCellBytes = 1 << 20;

std::optional<double> ReadDay(std::string_view text, absl::CivilDay epoch) {
  const size_t point = std::min(text.find('.'), text.size());
  absl::CivilSecond time;
  if (!absl::ParseLenientCivilTime(absl::StripSuffix(text.substr(0, point), "Z"), &time) ||
      std::abs(time.year()) > 99'999)
    return std::nullopt;
  const double fraction = ParseNumber(absl::StripSuffix(text.substr(point), "Z")).value_or(0);
  const absl::CivilDay day(time);
  return static_cast<double>(day - epoch) +
         (static_cast<double>(time - absl::CivilSecond(day)) + fraction) / kDaySeconds;
}

// Such as "PT13H05M00S", in days.
std::optional<double> ReadDuration(std::string_view text) {
  Scanner in("workbook", text);
  const double sign = in.Consume('-') ? -1 : 1;
  if (!in.Consume('P')) return std::nullopt;
  double seconds = 0;
  while (!in.AtEnd()) {
    in.Consume('T');
    const std::optional<double> amount = in.TakeNumber();
    const size_t unit = std::string_view("DHMS").find(in.Take());
    if (!amount || unit == std::string_view::npos) return std::nullopt;
    seconds += *amount * std::array<double, 4>{kDaySeconds, 3600, 60, 1}[unit];
  }
  return checked(sign * seconds / kDaySeconds);
}

int64_t CountIn(XmlAttributes attributes, std::string_view name) {
  int64_t count = 0;
  return absl::SimpleAtoi(attributes[name], &count) ? std::clamp<int64_t>(count, 1, kSheetRows + 1)
                                                    : 1;
}

class ContentReader final : public XmlReader {
 public:
  explicit ContentReader(WorkbookDraft& draft) : draft_(draft) {}

  absl::CivilDay epoch() const { return epoch_; }
  bool knows_errors() const { return knows_errors_; }

 private:
  static constexpr int kSheetDepth = 4;  // document-content/body/spreadsheet/table

  absl::Status Open(std::string_view name, XmlAttributes attributes) override {
    if (cell_depth_ != 0) return OpenInCell(name, attributes);
    if (depth() == 1) knows_errors_ = attributes.Find("xmlns:calcext").has_value();
    if (depth() == kSheetDepth - 1) is_spreadsheet_ = name == "spreadsheet";
    if (!is_spreadsheet_) return absl::OkStatus();
    if (depth() == kSheetDepth) {
      sheet_ = name == "table" ? &draft_.sheets.emplace_back() : nullptr;
      if (sheet_ != nullptr) sheet_->name = attributes["name"], sheet_->part = kPart;
      place_ = {.bottom = 0};
    } else if (name == "shapes" || name == "forms") {
      skipped_depth_ = skipped_depth_ == 0 ? depth() : skipped_depth_;
    } else if (skipped_depth_ != 0) {
      return absl::OkStatus();
    } else if (sheet_ != nullptr && name == "table-row") {
      place_ = {0, 0, -1, place_.bottom + 1,
                place_.bottom + CountIn(attributes, "number-rows-repeated")};
    } else if (sheet_ != nullptr && (name == "table-cell" || name == "covered-table-cell")) {
      return OpenCell(attributes);
    } else if (name == "named-range" || name == "named-expression" || name == "database-range") {
      Define(attributes);
    } else if (name == "null-date" &&
               absl::ParseLenientCivilTime(attributes["date-value"], &epoch_)) {
      draft_.names.counts_days_from_1900 = epoch_ == kUsualEpoch;
    }
    return absl::OkStatus();
  }

  void Define(XmlAttributes attributes) {
    const int scope =
        sheet_ == nullptr ? Names::kEverySheet : static_cast<int>(draft_.sheets.size()) - 1;
    Definition& definition = draft_.names.definitions[{scope, FoldCase(attributes["name"])}] = {};
    AppendAddress(attributes["cell-range-address"], definition.formula);
    AppendAddress(attributes["target-range-address"], definition.formula, /*is_absolute=*/true);
    AppendInExcelSyntax(absl::StripPrefix(attributes["expression"], "of:"), definition.formula);
    const std::string_view base = attributes["base-cell-address"];
    Scanner in("workbook", base.substr(base.rfind('.') + 1));
    const Corner corner = TakeCorner(in).value_or(Corner());
    definition.column = corner.column.value_or(0);
    definition.row = corner.row.value_or(1);
  }

  absl::Status OpenCell(XmlAttributes attributes) {
    cell_depth_ = depth();
    place_.left = place_.right + 1;
    place_.right = static_cast<int>(std::min<int64_t>(
        kMaxColumns, place_.right + CountIn(attributes, "number-columns-repeated")));
    cell_.tag_start = tag_start();
    cell_.value_start = cell_.value_end = cell_.tag_end = tag_end();
    paragraphs_ = 0;
    shown_.clear();
    formula_.clear();
    const std::optional<std::string_view> formula = attributes.Find("formula");
    has_formula_ = formula.has_value();
    if (formula) {
      const std::string_view text = *formula;
      if (text.starts_with("msoxl:=")) formula_ = text.substr(text.find('=') + 1);
      if (formula_.empty()) AppendInExcelSyntax(text.substr(text.find('=') + 1), formula_);
      is_array_ = attributes.Find("number-matrix-rows-spanned").has_value();
      spread_ = place_;
      spread_.right += static_cast<int>(CountIn(attributes, "number-matrix-columns-spanned")) - 1;
      spread_.bottom += CountIn(attributes, "number-matrix-rows-spanned") - 1;
    }
    is_error_ = attributes["calcext:value-type"] == "error";
    const std::string_view type = attributes["office:value-type"];
    is_shown_text_ = type.empty() || (type == "string" && attributes["string-value"].empty());
    const std::optional<double> value =
        is_shown_text_      ? blank()
        : type == "string"  ? sheet_->texts->Add(attributes["string-value"])
        : type == "boolean" ? logical(attributes["boolean-value"] == "true")
        : type == "date"    ? ReadDay(attributes["date-value"], epoch_)
        : type == "time"    ? ReadDuration(attributes["time-value"])
        : type == "void"    ? blank()
                            : ParseNumber(attributes["value"]);
    if (!value && !has_formula_)
      return Refuse(absl::StrCat("has no value of the type ", Quote(type)));
    cell_.value = value.value_or(blank());
    if (type == "string" && is_shown_text_) cell_.value = make_cell(TYPE_TEXT, 0);
    return absl::OkStatus();
  }

  absl::Status OpenInCell(std::string_view name, XmlAttributes attributes) {
    if (depth() == cell_depth_ + 1 && name == "p") {
      if (paragraphs_++ == 0) cell_.value_start = tag_start();
      if (paragraphs_ > 1) shown_ += '\n';
      if (is_shown_text_ || is_error_) text_ = &shown_;
    } else if (text_ != nullptr) {
      if (name == "s") shown_.append(CountIn(attributes, "c"), ' ');
      if (name == "tab") shown_ += '\t';
      if (name == "line-break") shown_ += '\n';
    }
    return std::ssize(shown_) > kMaxCellBytes
               ? Refuse(absl::StrCat("has more than ", FormatBytes(kMaxCellBytes), " of text"))
               : absl::OkStatus();
  }

  absl::Status Close(std::string_view name) override {
    if (depth() == skipped_depth_) skipped_depth_ = 0;
    if (cell_depth_ == 0) return absl::OkStatus();
    if (depth() == cell_depth_ + 1 && name == "p") {
      cell_.value_end = tag_end();
      text_ = nullptr;
    }
    if (depth() > cell_depth_) return absl::OkStatus();
    cell_depth_ = 0;
    if (paragraphs_ == 0)
      cell_.value_start = cell_.value_end = std::max<size_t>(tag_start(), cell_.tag_end);
    if (is_error_) {
      cell_.value = ErrorNamed(shown_).value_or(error(ERROR_VALUE));
    } else if (is_shown_text_ && !shown_.empty()) {
      cell_.value = sheet_->texts->Add(shown_);
    }
    if (!has_formula_) return sheet_->AddConstants(place_, cell_.value);
    if (spread_.width() > 1 || spread_.height() > 1) {
      return sheet_->Omit(spread_, is_array_
                                       ? kSpreadsOverCells
                                       : "the file has one element for several of these cells");
    }
    cell_.column = place_.left;
    cell_.row = static_cast<int32_t>(std::min(place_.top, kSheetRows + 1));
    return sheet_->AddFormula(cell_, formula_, is_array_).status();
  }

  absl::Status Refuse(std::string_view problem) const {
    return InvalidInput("workbook", absl::StrCat("the cell ", CellName(place_.left, place_.top),
                                                 " of ", Quote(sheet_->name), " ", problem));
  }

  WorkbookDraft& draft_;
  absl::CivilDay epoch_ = kUsualEpoch;
  bool knows_errors_ = false, is_spreadsheet_ = false;
  SheetDraft* sheet_ = nullptr;
  int skipped_depth_ = 0, cell_depth_ = 0;

  Rect place_, spread_;
  StoredResult cell_{};
  bool has_formula_ = false, is_array_ = false, is_error_ = false, is_shown_text_ = false;
  int paragraphs_ = 0;
  std::string formula_, shown_;
};

struct CellWriter {
  void operator()(std::string_view part, const StoredResult& cell, double value,
                  const TextPool& texts, std::string& out) const {
    const std::string_view tag = part.substr(cell.tag_start, cell.tag_end - cell.tag_start);
    const std::string shown = is_error(value) ? std::string(ErrorName(value)) : Spell(texts, value);
    const std::string_view type = is_number(value)    ? NumberType(tag, value)
                                  : is_logical(value) ? "boolean"
                                                      : "string";
    AppendTagWithout(tag,
                     {"office:value-type", "calcext:value-type", "office:value",
                      "office:date-value", "office:time-value", "office:boolean-value",
                      "office:string-value", type == "currency" ? "" : "office:currency"},
                     out);
    absl::StrAppend(&out, " office:value-type=\"", type, "\" office:");
    if (type == "string") {
      out += "string-value=\"";
      AppendEscaped(is_error(value) && knows_errors ? "" : shown, out);
    } else {
      out += ValueAttribute(type, value);
    }
    if (knows_errors)
      absl::StrAppend(&out, "\" calcext:value-type=\"", is_error(value) ? "error" : type);
    absl::StrAppend(&out, "\">", part.substr(cell.tag_end, cell.value_start - cell.tag_end));
    for (const std::string_view line : absl::StrSplit(shown, '\n')) {
      out += "<text:p>";
      AppendEscaped(line, out);
      out += "</text:p>";
    }
    if (tag.ends_with("/>"))
      absl::StrAppend(&out, "</", tag.substr(1, tag.find_first_of(" \t\r\n") - 1), ">");
  }

  // A number keeps the type that the cell had.
  static std::string_view NumberType(std::string_view tag, double value) {
    constexpr std::string_view kAttribute = "office:value-type=\"";
    constexpr double kMaxDays = 2.9e6;
    const size_t start = tag.find(kAttribute);
    const std::string_view old =
        start == std::string_view::npos ? "" : tag.substr(start + kAttribute.size());
    for (const std::string_view type : {"percentage", "currency", "date", "time"}) {
      if (old.starts_with(type) && (type.size() > 4 || (value >= 0 && value < kMaxDays)))
        return type;
    }
    return "float";
  }

  // Without its prefix and its closing quote.
  std::string ValueAttribute(std::string_view type, double value) const {
    if (type == "boolean")
      return absl::StrCat("boolean-value=\"", content_of(value) != 0 ? "true" : "false");
    if (type != "date" && type != "time") return "value=\"" + FormatNumber(value);
    const absl::Duration span = absl::Microseconds(std::llround(value * kDaySeconds * 1e6));
    if (type == "time") {
      return absl::StrCat(
          "time-value=\"PT", span / absl::Hours(1),
          absl::FormatTime("H%MM%E*SS", absl::UnixEpoch() + span, absl::UTCTimeZone()));
    }
    const char* format = value == std::floor(value) ? "date-value=\"%E4Y-%m-%d"
                                                    : "date-value=\"%E4Y-%m-%dT%H:%M:%E*S";
    return absl::FormatTime(format, absl::FromCivil(epoch, absl::UTCTimeZone()) + span,
                            absl::UTCTimeZone());
  }

  absl::CivilDay epoch;
  bool knows_errors;  // Whether the file declares Calc's extension that marks them.
};

}  // namespace

absl::StatusOr<WorkbookDraft> ReadOds(const Package& package) {
  WorkbookDraft draft;
  HostBuffer& content = draft.parts[std::string(kPart)];
  ASSIGN_OR_RETURN(content, package.Read(kPart));
  ContentReader reader(draft);
  RETURN_IF_ERROR(reader.Read(kPart, TextOf(content)));
  draft.write_cell = CellWriter{reader.epoch(), reader.knows_errors()};
  return draft;
}

}  // namespace quern::formula
