#include "kernels/formula/workbook/ods_styles.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "kernels/formula/workbook/xml.h"

namespace quern::formula {
namespace {

using Rule = Precision::Rule;

constexpr int kMaxPlaces = 308;

std::optional<int> CountIn(XmlAttributes attributes, std::string_view name, int least, int most) {
  int count = 0;
  if (!absl::SimpleAtoi(attributes[name], &count)) return std::nullopt;
  return std::clamp(count, least, most);
}

// Such as number:number-style.
struct DataStyle {
  std::optional<Rule> rule = Rule();  // Nothing for the general format.
  std::vector<std::pair<format_code::Condition, std::string>> alternatives;
};

struct CellStyle {
  std::string parent, data_style;
};

class OdsStyleReader final : public XmlReader {
 public:
  Precision PrecisionOf(std::string_view cell_style) const {
    const DataStyle* style = DataStyleOf(cell_style);
    if (style == nullptr) return {{general_}};
    Precision precision;
    for (const auto& [condition, name] : style->alternatives) {
      const auto other = data_styles_.find(name);
      if (other == data_styles_.end()) continue;
      precision.rules.emplace_back(other->second.rule.value_or(general_)).condition = condition;
    }
    precision.rules.push_back(style->rule.value_or(general_));
    return precision;
  }

  std::map<std::string, CellStyle, std::less<>> cell_styles;

 private:
  static constexpr int kStyleDepth = 3;  // Such as document-styles/styles/style.
  static constexpr int kMaxParents = 64;
  static constexpr size_t kMaxAlternatives = 8;

  const DataStyle* DataStyleOf(std::string_view name) const {
    for (int step = 0; step < kMaxParents; ++step) {
      const auto cell = cell_styles.find(name);
      if (cell == cell_styles.end()) break;
      const auto data = data_styles_.find(cell->second.data_style);
      if (data != data_styles_.end()) return &data->second;
      name = cell->second.parent;
    }
    return nullptr;
  }

  absl::Status Open(std::string_view name, XmlAttributes attributes) override {
    if (depth() == kStyleDepth - 1 && name == "body") return absl::CancelledError();
    if (depth() == kStyleDepth) OpenStyle(name, attributes);
    if (depth() != kStyleDepth + 1) return absl::OkStatus();
    const std::optional<int> places = CountIn(attributes, "decimal-places", 0, kMaxPlaces);
    if (is_default_ && places) general_ = {{}, DISPLAY_DECIMALS, *places};
    if (current_ != nullptr) OpenInDataStyle(name, attributes, places);
    return absl::OkStatus();
  }

  void OpenStyle(std::string_view kind, XmlAttributes attributes) {
    const std::string name(attributes["name"]);
    const bool is_for_cells = attributes["family"] == "table-cell";
    is_default_ = kind == "default-style" && is_for_cells;
    is_percentage_ = kind == "percentage-style";
    current_ = nullptr;
    if (kind == "style" && is_for_cells) {
      cell_styles[name] = {std::string(attributes["parent-style-name"]),
                           std::string(attributes["data-style-name"])};
    } else if (kind.ends_with("-style") && !name.empty()) {
      current_ = &(data_styles_[name] = {});
    }
  }

  void OpenInDataStyle(std::string_view name, XmlAttributes attributes, std::optional<int> places) {
    if (name == "number" && !places) {
      current_->rule = std::nullopt;
    } else if (name == "number") {
      const double factor = std::max(1.0, ParseNumber(attributes["display-factor"]).value_or(1));
      const int scale =
          (is_percentage_ ? 2 : 0) - static_cast<int>(std::lround(std::log10(factor)));
      current_->rule = {{}, DISPLAY_DECIMALS, *places + scale};
    } else if (name == "scientific-number") {
      current_->rule = {{},
                        DISPLAY_SCIENTIFIC,
                        places.value_or(0),
                        CountIn(attributes, "exponent-interval", 1, kMaxPlaces).value_or(1)};
    } else if (name == "fraction") {
      const std::optional<int> fixed = CountIn(attributes, "denominator-value", 1, 1'000'000'000);
      const int digits = CountIn(attributes, "min-denominator-digits", 1, 4).value_or(1);
      const int largest = CountIn(attributes, "max-denominator-value", 1, 9999)
                              .value_or(static_cast<int>(whole_power(10, digits)) - 1);
      current_->rule = {{}, fixed ? DISPLAY_PARTS : DISPLAY_FRACTION, fixed.value_or(largest)};
    } else if (name == "map" && current_->alternatives.size() < kMaxAlternatives) {
      std::string test(absl::StripPrefix(attributes["condition"], "value()"));
      if (test.starts_with("!=")) test.replace(0, 2, "<>");
      if (const auto condition = format_code::Condition::Read(test))
        current_->alternatives.emplace_back(*condition, attributes["apply-style-name"]);
    }
  }

  std::map<std::string, DataStyle, std::less<>> data_styles_;
  Rule general_;
  DataStyle* current_ = nullptr;
  bool is_default_ = false, is_percentage_ = false;
};

}  // namespace

absl::StatusOr<OdsPrecisions> OdsPrecisions::Read(const Package& package, std::string_view content,
                                                  RawWorkbook& raw) {
  constexpr std::string_view kStylesPart = "styles.xml";
  OdsStyleReader reader;
  if (package.Has(kStylesPart)) {
    ASSIGN_OR_RETURN(const HostBuffer xml, package.Read(kStylesPart));
    RETURN_IF_ERROR(reader.Read(kStylesPart, TextOf(xml)));
  }
  // The reader cancels itself where the cells begin, so that status is no failure.
  if (absl::Status status = reader.Read("content.xml", content); !absl::IsCancelled(status))
    RETURN_IF_ERROR(status);
  OdsPrecisions precisions;
  precisions.default_ = raw.Keep(reader.PrecisionOf("Default"));
  for (const auto& [name, style] : reader.cell_styles)
    precisions.by_style_[name] = raw.Keep(reader.PrecisionOf(name));
  return precisions;
}

}  // namespace quern::formula
