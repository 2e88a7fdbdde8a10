#include "kernels/formula/workbook/open_formula.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/scanner.h"
#include "kernels/formula/language/address.h"

namespace quern::formula {
namespace {

// Where the same name means something else in Excel.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kRenamed = {{
    {"CEILING", "CEILING.MATH"},
    {"FLOOR", "FLOOR.MATH"},
    {"FDIST", "F.DIST"},
    {"FINV", "F.INV"},
}};

std::string_view ExcelName(std::string_view name) {
  if (absl::ConsumePrefix(&name, "COM.MICROSOFT.") || absl::ConsumePrefix(&name, "LEGACY."))
    return name;
  const auto* renamed =
      std::ranges::find(kRenamed, name, [](const auto& pair) { return pair.first; });
  return renamed == kRenamed.end() ? name : renamed->second;
}

// Up to a character that is not between apostrophes.
std::string_view TakeUpTo(Scanner& in, char end) {
  return in.TakeWhile([end, is_quoted = false](char c) mutable {
    is_quoted ^= c == '\'';
    return is_quoted || c != end;
  });
}

}  // namespace

void AppendAddress(std::string_view address, std::string& out, bool is_absolute) {
  if (address.find("#REF!") != std::string_view::npos) {
    out += "#REF!";
    return;
  }
  Scanner in("formula", address);
  std::string_view last_sheet;
  while (true) {
    const bool is_first = in.offset() == 0;
    in.Consume('$');
    const std::string_view sheet = TakeUpTo(in, '.');
    in.Consume('.');
    if (!sheet.empty() && sheet != last_sheet) {
      const std::string_view quote = sheet.starts_with('\'') ? "" : "'";
      // A range over several sheets must not be taken for one on the first.
      absl::StrAppend(&out, is_first ? "" : "~", quote, sheet, quote, "!");
      last_sheet = sheet;
    }
    if (is_absolute && absl::ascii_isalpha(in.Peek())) {
      absl::StrAppend(&out, "$", in.TakeWhile(absl::ascii_isalpha));
      if (absl::ascii_isdigit(in.Peek())) out += '$';
    }
    out += TakeUpTo(in, ':');
    if (!in.Consume(':')) return;
    out += ':';
  }
}

void AppendInExcelSyntax(std::string_view formula, std::string& out) {
  for (Scanner in("formula", formula); !in.AtEnd();) {
    if (const std::string_view word = in.TakeWhile(IsInName); !word.empty()) {
      out += in.Peek() == '(' ? ExcelName(word) : word;
    } else if (const char c = in.Take(); c == '[') {
      AppendAddress(TakeUpTo(in, ']'), out);
      in.Take();
    } else if (c == '"') {
      absl::StrAppend(&out, "\"", in.TakeWhile([](char inner) { return inner != '"'; }));
      if (in.Consume('"')) out += '"';
    } else {
      out += c == ';' ? ',' : c == '|' ? ';' : c;
    }
  }
}

}  // namespace quern::formula
