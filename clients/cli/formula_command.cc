#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"

namespace quern::cli {
namespace {

struct Arguments {
  std::string table;
  std::vector<std::string> formulas;
  bool quoted_is_text = false;
  bool keep_empty_rows = false;
};

absl::Status Evaluate(const Invocation& invocation, const Arguments& arguments) {
  v1::Work work;
  v1::EvaluateRequest& request = invocation.Address(work.mutable_evaluate());
  request.mutable_formulas()->Assign(arguments.formulas.begin(), arguments.formulas.end());
  request.set_output_format(v1::COLUMN_FORMAT_CSV);
  v1::CsvTable& csv = *request.mutable_csv();
  csv.set_quoted_is_text(arguments.quoted_is_text);
  csv.set_keep_empty_rows(arguments.keep_empty_rows);
  ASSIGN_OR_RETURN(*csv.mutable_file()->mutable_data(), ReadFile(arguments.table));
  return invocation.Perform(std::move(work));
}

}  // namespace

absl::Status Print(const v1::EvaluateResponse& response) {
  if (response.has_csv()) return WriteFile("-", response.csv().text());
  if (std::ranges::any_of(response.results(), [](const v1::FormulaResult& result) {
        return !result.cells().empty() || !result.array_handle().empty();
      })) {
    return PrintJson(response);  // Another client asked for them in that form.
  }
  PrintField("rows", std::to_string(response.row_count()));
  PrintExecution(response.execution());
  return absl::OkStatus();
}

Command AddFormulaCommand(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* parser =
      app.add_subcommand("formula", "Fill formulas down a table and print their columns as CSV");
  parser->add_option("TABLE", arguments->table, "A CSV or TSV file; its first line is row 1")
      ->required();
  parser
      ->add_option("-f,--formula", arguments->formulas,
                   "A cell and its formula, such as 'Z2=B2+C2'; repeatable")
      ->allow_extra_args(false)
      ->required();
  parser->add_flag("--quoted-is-text", arguments->quoted_is_text,
                   "Read \"12\" as text, not as a number");
  parser->add_flag("--keep-empty-rows", arguments->keep_empty_rows,
                   "Count lines such as ,, as blank rows");
  return {parser,
          [arguments](const Invocation& invocation) { return Evaluate(invocation, *arguments); }};
}

}  // namespace quern::cli
