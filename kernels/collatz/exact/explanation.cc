#include "kernels/collatz/exact/explanation.h"

#include "absl/strings/str_cat.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "base/work_context.h"

namespace quern::collatz {

absl::StatusOr<mpz_class> ParseStart(std::string_view text) {
  ASSIGN_OR_RETURN(mpz_class n, ParseBigInteger("number", text));
  if (n < 1) return InvalidInput("number", absl::StrCat(Quote(text), " is below 1"));
  return n;
}

// The cases are the rows of the table of merges in docs/collatz.md.
absl::StatusOr<Explanation> Explain(const mpz_class& n, const WalkOptions& options) {
  RETURN_IF_ERROR(options.Check());
  const Walk walk = WalkExactly(n, options);
  if (walk.ending != Ending::kMerges) return Explanation{walk};
  if (walk.steps == 0 && n % 9 == 4) return Explanation{walk, (8 * n - 5) / 9, 5};
  if (2 * walk.end <= 3 * n) return Explanation{walk, (2 * walk.end - 1) / 3, 2};
  const uint32_t run = mpz_scan0(walk.run_start.get_mpz_t(), 0);
  return Explanation{walk, (walk.run_start - 1) / 2, 2 * run + 1};
}

std::vector<std::string> ListValues(mpz_class n, const Map& map, uint32_t steps, size_t max_bytes) {
  std::vector<std::string> values;
  for (size_t bytes = 0; values.size() <= steps; n = Step(n, map)) {
    YieldAfter(mpz_size(n.get_mpz_t()));
    std::string text = n.get_str();
    bytes += text.size() + 1;
    if (bytes > max_bytes) break;
    values.push_back(std::move(text));
  }
  return values;
}

}  // namespace quern::collatz
