#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/likelihood/fit/fit.h"
#include "kernels/likelihood/request.h"

namespace quern::likelihood {

// The way to one result, in rounds of questions: those of its fits, then one for each partition,
// and one more if it has to find out which sites are impossible.
class Inquiry {
 public:
  // The request outlives it.
  Inquiry(const Request& request, size_t result_index);

  // How many questions a round has at most.
  static size_t QuestionCount(const Scheme& scheme);

  bool done() const { return done_; }
  // How many rounds its fits have taken.
  size_t fit_rounds() const;

  // Appends questions, which point into this object.
  absl::Status Ask(std::vector<Question>& questions) const;
  // Takes their answers from the front.
  void Hear(std::span<Answer>& answers);

  Result TakeResult() { return std::move(result_); }

  // Only the fits are kept, as of the last round that was heard.
  void Save(ArchiveWriter& archive) const;
  bool Restore(ArchiveReader& archive);

 private:
  // A partition's part of the point that is reported.
  struct Setting {
    const Tree& tree;
    double rate;
    std::span<const double> coordinates;
  };

  bool is_fitting() const;
  Setting SettingOf(size_t partition) const;
  void Record(size_t index, Answer answer);

  const Request& request_;
  std::span<const Tree> trees_;
  std::vector<Fit> fits_;  // None, one for all partitions, or one for each.
  bool needs_patterns_;
  bool done_ = false;
  Result result_;
};

}  // namespace quern::likelihood
