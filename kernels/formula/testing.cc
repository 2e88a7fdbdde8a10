#include "kernels/formula/testing.h"

namespace quern::formula {

std::vector<Formula> Parse(const std::vector<std::string>& texts, const Names& names) {
  std::vector<Formula> formulas;
  formulas.reserve(texts.size());
  for (const std::string& text : texts) formulas.push_back(Unwrap(ParseAssignment(text, names)));
  return formulas;
}

absl::StatusOr<Results> Evaluate(Device& device, const Table& table,
                                 const std::vector<std::string>& texts) {
  return RunAlone(Engine(device, *TestCpu().AsCpu()).Evaluate(table, Parse(texts, NamesOf(table))));
}

std::vector<std::vector<Value>> Interpret(const Table& table,
                                          const std::vector<std::string>& texts) {
  Grid grid = Unwrap(GridOf(table, Parse(texts, NamesOf(table)), {}));
  DependencyResolver resolver(grid);
  std::vector<std::vector<Value>> columns;
  for (const Group& group : grid.groups) {
    GridColumn& column = grid.columns.at(group.formula.place);
    absl::Status status;
    while (status.ok() && !column.pending.empty()) status = resolver.Advance(group);
    EXPECT_EQ(status, absl::OkStatus());
    columns.push_back(
        Unwrap(Column{Unwrap(column.Snapshot()), Content::kAny, grid.texts}.Values()));
  }
  return columns;
}

}  // namespace quern::formula
