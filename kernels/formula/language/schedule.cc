#include "kernels/formula/language/schedule.h"

#include <algorithm>
#include <bitset>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/status_macros.h"

namespace quern::formula {
namespace {

// Row i is the set of formulas that formula i reads.
using Relation = std::vector<std::bitset<kMaxFormulas>>;

void CloseTransitively(Relation& reads) {
  for (size_t via = 0; via < reads.size(); ++via) {
    for (auto& row : reads) {
      if (row[via]) row |= reads[via];
    }
  }
}

// In a closed relation, a formula reaches more than anything that it reads and that does not read
// it back.
void SortByReach(const Relation& reads, std::vector<size_t>& formulas) {
  std::ranges::stable_sort(formulas, {}, [&](size_t i) { return reads[i].count() + !reads[i][i]; });
}

// How far below the formula's own row the area ever reaches; negative if it stays above.
int64_t LowestReach(const Area& area, int64_t first_row) {
  const auto reach = [&](const RowReference& edge) {
    return edge.row - (edge.is_absolute ? first_row : 0);
  };
  return std::max(reach(area.top), reach(area.bottom));
}

}  // namespace

absl::Status CheckFormulaCount(size_t count) {
  if (count >= 1 && count <= kMaxFormulas) return absl::OkStatus();
  return InvalidInput(
      "formula", absl::StrCat("a call takes from 1 to ", kMaxFormulas, " formulas, not ", count));
}

absl::StatusOr<std::vector<Stage>> Schedule(std::span<const Formula> formulas) {
  RETURN_IF_ERROR(CheckFormulaCount(formulas.size()));
  Relation reads(formulas.size());
  Relation reads_same_row(formulas.size());
  Relation reads_below(formulas.size());
  for (size_t reader = 0; reader < formulas.size(); ++reader) {
    for (const Area& area : formulas[reader].References()) {
      const int64_t reach = LowestReach(area, formulas[reader].first_row);
      for (size_t read = 0; read < formulas.size(); ++read) {
        if (formulas[read].column < area.first_column || formulas[read].column > area.last_column) {
          continue;
        }
        reads[reader][read] = true;
        if (reach >= 0) (reach == 0 ? reads_same_row : reads_below)[reader][read] = true;
      }
    }
  }
  CloseTransitively(reads);
  CloseTransitively(reads_same_row);

  std::vector<size_t> order(formulas.size());
  std::iota(order.begin(), order.end(), 0);
  SortByReach(reads, order);
  std::vector<Stage> stages;
  std::bitset<kMaxFormulas> scheduled;
  for (const size_t leader : order) {
    if (scheduled[leader]) continue;
    Stage stage{.is_recurrence = reads[leader][leader]};
    std::bitset<kMaxFormulas> members;
    for (size_t i = 0; i < formulas.size(); ++i) {
      members[i] = i == leader || (reads[leader][i] && reads[i][leader]);
      if (members[i]) stage.formulas.push_back(i);
    }
    std::vector<std::string> circular;
    for (const size_t i : stage.formulas) {
      if (reads_same_row[i][i] || (reads_below[i] & members).any()) {
        circular.push_back(formulas[i].name());
      }
    }
    if (!circular.empty()) {
      circular.resize(std::min<size_t>(circular.size(), 10));
      return InvalidInput("formula",
                          absl::StrCat("circular reference through ", absl::StrJoin(circular, ", "),
                                       "; a column may depend on itself only in rows above"));
    }
    SortByReach(reads_same_row, stage.formulas);
    scheduled |= members;
    stages.push_back(std::move(stage));
  }
  return stages;
}

}  // namespace quern::formula
