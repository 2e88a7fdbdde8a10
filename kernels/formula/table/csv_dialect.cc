#include "kernels/formula/table/csv_dialect.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "base/status_macros.h"
#include "kernels/formula/cells/typed_text.h"
#include "kernels/formula/language/address.h"

namespace quern::formula {
namespace {

constexpr int kSampledRecords = 50;

bool LooksNumeric(const Field& field) {
  return ReadNumber(field.text).Any() || ReadDate(field.text).Any();
}

// How many of the first records have the most common number of fields, if that is more than one.
int EvenRecords(Scanner in, char separator) {
  std::map<size_t, int> records_by_width;
  std::vector<Field> fields;
  bool has_lone_name = false;
  for (int i = 0; i < kSampledRecords && !in.AtEnd(); ++i) {
    if (!ReadRecord(in, separator, fields).ok()) break;
    if (fields.size() == 1) {
      has_lone_name |= !fields.front().IsEmpty() && records_by_width.empty();
      continue;
    }
    // One name above lines such as 1,5 is a single column with decimal commas.
    if (separator == ',' && has_lone_name && records_by_width.empty() && fields.size() == 2 &&
        std::ranges::all_of(fields, LooksNumeric)) {
      return 0;
    }
    ++records_by_width[fields.size()];
  }
  int most = 0;
  for (const auto& [width, records] : records_by_width) most = std::max(most, records);
  return most;
}

}  // namespace

absl::Status ReadRecord(Scanner& in, char separator, std::vector<Field>& fields) {
  const auto is_padding = [&](char c) { return absl::ascii_isblank(c) && c != separator; };
  const auto is_content = [&](char c) { return c != separator && c != '\n'; };
  fields.clear();
  do {
    if (fields.size() == kMaxColumns) return in.Error("a table may have 16384 columns");
    in.TakeWhile(is_padding);
    Field& field = fields.emplace_back(Field{.is_quoted = in.Peek() == '"', .offset = in.offset()});
    if (field.is_quoted) {
      ASSIGN_OR_RETURN(field.text, in.TakeQuoted('"'));
      in.TakeWhile(is_padding);
      if (!in.AtEnd() && is_content(in.Peek())) {
        return in.Expected("a separator after the quoted field");
      }
    } else {
      field.text = absl::StripTrailingAsciiWhitespace(in.TakeWhile(is_content));
    }
  } while (in.Consume(separator));
  in.Consume('\n');
  return absl::OkStatus();
}

char DetectSeparator(Scanner& in) {
  if (Scanner ahead = in; ahead.ConsumeIgnoringCase("sep=")) {
    if (const std::string_view named = ahead.TakeLine(); named.size() == 1) {
      in = ahead;
      return named.front();
    }
  }
  // A comma loses ties, since it is also a decimal mark. A single column counts as tab-separated.
  return std::ranges::max({'\t', ';', '|', ','}, {},
                          [&](char separator) { return EvenRecords(in, separator); });
}

void SkipTitle(Scanner& in, char separator) {
  Scanner ahead = in;
  std::vector<Field> fields;
  for (int i = 0; i < kSampledRecords && !ahead.AtEnd(); ++i) {
    const size_t start = ahead.offset();
    if (!ReadRecord(ahead, separator, fields).ok()) return;
    if (std::all_of(fields.begin() + 1, fields.end(), std::mem_fn(&Field::IsEmpty))) continue;
    if (std::ranges::none_of(fields, LooksNumeric)) in.Seek(start);
    return;
  }
}

}  // namespace quern::formula
