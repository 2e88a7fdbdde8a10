#pragma once

#include <map>
#include <string>
#include <string_view>

#include "kernels/formula/workbook/format.h"

namespace quern::formula {

// How the cell styles of an .ods file round numbers, for "precision as shown".
class OdsPrecisions {
 public:
  // From the package's styles and from those at the start of `content`. The draft keeps them.
  static absl::StatusOr<OdsPrecisions> Read(const Package& package, std::string_view content,
                                            WorkbookDraft& draft);

  // Null if it rounds nothing. An empty or unknown name stands for the default style.
  const Precision* Of(std::string_view style) const {
    const auto found = by_style_.find(style);
    return found == by_style_.end() ? default_ : found->second;
  }

 private:
  std::map<std::string, const Precision*, std::less<>> by_style_;
  const Precision* default_ = nullptr;
};

}  // namespace quern::formula
