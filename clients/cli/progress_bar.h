// Shows the progress of long work on a terminal.

#pragma once

#include <memory>
#include <string>

#include "quern/v1/jobs.pb.h"

namespace indicators {
class ProgressBar;
}  // namespace indicators

namespace quern::cli {

// Such as "42.0%, 1.2e+09 numbers/s, 3m20s left".
std::string DescribeProgress(const v1::Progress& progress);

// Draws on standard error if that is a terminal, and wipes itself when the last copy goes.
class ProgressBar {
 public:
  static bool IsVisible();

  ProgressBar();
  void operator()(const v1::Progress& progress) const;

 private:
  std::shared_ptr<indicators::ProgressBar> bar_;
};

}  // namespace quern::cli
