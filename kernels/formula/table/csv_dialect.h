#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "base/scanner.h"

// Splitting CSV into fields, and finding out how a file wants that done.
namespace quern::formula {

struct Field {
  std::string text;
  bool is_quoted = false;
  size_t offset = 0;

  bool IsEmpty() const { return text.empty() && !is_quoted; }
};

// Reads one line, or more if a quoted field holds line breaks. Spaces around a field are dropped,
// except inside quotes.
absl::Status ReadRecord(Scanner& in, char separator, std::vector<Field>& fields);

// The separator that splits the first lines most evenly. Takes Excel's "sep=;" line if it is there.
char DetectSeparator(Scanner& in);

// Moves past title lines, if a header of several names follows them.
void SkipTitle(Scanner& in, char separator);

}  // namespace quern::formula
