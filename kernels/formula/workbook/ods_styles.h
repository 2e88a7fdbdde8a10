#pragma once

// Reads how the cell styles of an .ods file round numbers, for "precision as shown".

#include <map>
#include <string>
#include <string_view>

#include "kernels/formula/workbook/raw_workbook.h"

namespace quern::formula {

class OdsPrecisions {
 public:
  // Reads the package's styles and those at the start of `content`. `raw` owns the results.
  static absl::StatusOr<OdsPrecisions> Read(const Package& package, std::string_view content,
                                            RawWorkbook& raw);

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
