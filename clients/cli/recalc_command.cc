// `quern recalc`: recalculates or checks a workbook.

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "clients/cli/commands.h"
#include "clients/cli/option_checks.h"

namespace quern::cli {
namespace {

struct RecalcArguments {
  std::string workbook;
  std::string output;
  bool check = false;
  std::optional<double> tolerance;
  std::optional<int> max_listed;
  uint64_t seed = 0;
};

absl::Status Recalculate(const Invocation& invocation, const RecalcArguments& arguments) {
  v1::Work work;
  v1::RecalculateRequest& request = invocation.SetDeviceAndPriority(work.mutable_recalculate());
  request.set_check_only(arguments.check);
  request.set_seed(arguments.seed);
  // A workbook that is recalculated in place keeps its format, whatever its extension.
  const std::string extension = std::filesystem::path(arguments.output).extension();
  if (arguments.output != arguments.workbook && !extension.empty()) {
    if (!IsUtf8(extension)) return InvalidInput("output", "its extension is not a workbook's");
    request.set_output_extension(extension.substr(1));
  }
  if (arguments.tolerance) request.set_tolerance(*arguments.tolerance);
  if (arguments.max_listed) request.set_max_listed(*arguments.max_listed);
  ASSIGN_OR_RETURN(*request.mutable_workbook()->mutable_data(), ReadFile(arguments.workbook));
  return invocation.RunWork(std::move(work), arguments.output);
}

std::string Spell(const v1::Cell& cell) {
  if (cell.has_number()) return FormatNumber(cell.number());
  if (cell.has_text()) return Quote(cell.text());
  if (cell.has_logical()) return cell.logical() ? "TRUE" : "FALSE";
  return cell.has_error() ? cell.error() : "nothing";
}

std::string Place(std::string_view sheet, std::string_view cells) {
  return absl::StrCat(Quote(sheet), "!", cells);
}

}  // namespace

absl::Status Print(const v1::RecalculateResponse& response) {
  PrintField("formulas",
             absl::StrFormat("%d in %d groups", response.formula_count(), response.group_count()));
  PrintField("changed", absl::StrCat(response.changed_count()));
  for (const v1::ChangedCell& change : response.changes()) {
    PrintField("", absl::StrCat(Place(change.sheet(), change.cell()), ": ", Spell(change.stored()),
                                " -> ", Spell(change.fresh())));
  }
  if (response.changed_count() > response.changes_size()) PrintField("", "...");
  PrintField("omitted", absl::StrCat(response.omitted_count()));
  for (const v1::OmittedCells& omission : response.omissions()) {
    PrintField("",
               absl::StrCat(Place(omission.sheet(), omission.range()), ": ", omission.reason()));
  }
  PrintExecution(response.execution());
  return absl::OkStatus();
}

absl::Status ExitStatusOf(const v1::RecalculateResponse& response) {
  if (!response.has_workbook() && response.changed_count() > 0) {
    return WithReason(absl::FailedPreconditionError(absl::StrCat(
                          "stored values differ in ", response.changed_count(), " of the cells")),
                      kValuesDiffer);
  }
  if (response.omitted_count() == 0) return absl::OkStatus();
  return WithReason(absl::UnimplementedError(absl::StrCat(
                        response.omitted_count(), " of the cells could not be recalculated")),
                    kCellsOmitted);
}

Command AddRecalcCommand(CLI::App& app) {
  RegisterReport<v1::RecalculateResponse>(Print);
  const auto arguments = std::make_shared<RecalcArguments>();
  CLI::App* parser = app.add_subcommand("recalc", "Recalculate a workbook");
  parser->footer(
      "The exit status is 3 if some cells kept their old values, and 4 if --check found "
      "differences.");
  parser->add_option("WORKBOOK", arguments->workbook, "An .xlsx or .ods file")->required();
  CLI::Option_group* goal = parser->add_option_group("Goal");
  goal->add_option("-o,--output", arguments->output,
                   "Write it here, in the same format; this may be WORKBOOK itself");
  goal->add_flag("--check", arguments->check, "Only list the cells whose stored value differs");
  goal->require_option(1);
  parser->add_option("--tolerance", arguments->tolerance,
                     "The relative difference up to which a number is unchanged (1e-9)");
  parser
      ->add_option("--max-listed", arguments->max_listed,
                   "The most entries in each list of the report (100)")
      ->transform(AsCount());
  parser->add_option("--seed", arguments->seed, "For RAND and RANDBETWEEN");
  return {parser, [arguments](const Invocation& invocation) {
            return Recalculate(invocation, *arguments);
          }};
}

}  // namespace quern::cli
