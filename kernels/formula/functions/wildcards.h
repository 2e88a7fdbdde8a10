#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quern::formula {

// A pattern in which * is any text, ? is any character and ~ makes the next of those plain. Letter
// case does not matter. Places count UTF-16 units, as in Excel.
class Wildcards {
 public:
  explicit Wildcards(std::string_view pattern);

  bool Matches(std::string_view text) const;
  // The first place, from `start` on, at which a match begins.
  std::optional<size_t> Search(std::string_view text, size_t start) const;

 private:
  std::vector<std::u16string> pieces_;  // What lies between the stars.
};

}  // namespace quern::formula
