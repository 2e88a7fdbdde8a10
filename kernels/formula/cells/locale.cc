#include "kernels/formula/cells/locale.h"

#include <unicode/dtfmtsym.h>

#include <algorithm>
#include <array>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace quern::formula {
namespace {

using MonthNames = absl::flat_hash_map<std::string, std::string_view>;

std::string Folded(icu::UnicodeString name) {
  std::string folded;
  return name.foldCase().toUTF8String(folded);
}

// Maps whole and abbreviated names, case-folded, to English ones.
MonthNames LoadMonthNames() {
  using Symbols = icu::DateFormatSymbols;
  constexpr std::array<std::string_view, 12> kEnglish = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                         "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  MonthNames names;
  for (const char* language : {"da", "de", "es", "fr", "it", "nb", "nl", "pl", "pt", "ru", "sv"}) {
    UErrorCode status = U_ZERO_ERROR;
    const Symbols symbols(icu::Locale(language), status);
    if (U_FAILURE(status)) continue;
    for (const Symbols::DtWidthType width : {Symbols::WIDE, Symbols::ABBREVIATED}) {
      int32_t count = 0;
      const icu::UnicodeString* first = symbols.getMonths(count, Symbols::FORMAT, width);
      const std::span months(first, count);
      for (size_t i = 0; i < std::min(months.size(), kEnglish.size()); ++i) {
        const std::string name = Folded(months[i]);
        names.emplace(absl::StripSuffix(name, "."), kEnglish[i]);
      }
    }
  }
  return names;
}

}  // namespace

std::string WithEnglishMonth(std::string_view text) {
  constexpr std::string_view kAroundMonth = "0123456789 ,-./";
  constexpr size_t kMaxDateBytes = 64;
  const size_t start = text.find_first_not_of(kAroundMonth);
  const size_t end = text.find_first_of(kAroundMonth, start);
  if (end == std::string_view::npos || text.size() > kMaxDateBytes) return std::string(text);
  static const MonthNames* const names = new MonthNames(LoadMonthNames());
  const auto month =
      names->find(Folded(icu::UnicodeString::fromUTF8(text.substr(start, end - start))));
  if (month == names->end()) return std::string(text);
  return absl::StrCat(text.substr(0, start), month->second, text.substr(end));
}

}  // namespace quern::formula
