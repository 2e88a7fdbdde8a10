// `quern formula` and `quern functions`.

#include <climits>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"
#include "clients/cli/file_formats.h"

namespace quern::cli {
namespace {

struct FormulaArguments {
  std::string table;
  std::vector<std::string> formulas;
  std::vector<std::string> names;
  std::string output;
  uint64_t seed = 0;
  bool quoted_is_text = false;
  bool keep_empty_rows = false;
  std::string dates;
  std::string decimal;
  std::vector<std::string> text_columns;
  int header_row = 0;
};

const std::map<std::string, v1::DateOrder>& DateOrders() {
  static const std::map<std::string, v1::DateOrder> orders = {
      {"mdy", v1::DATE_ORDER_MDY}, {"dmy", v1::DATE_ORDER_DMY}, {"ymd", v1::DATE_ORDER_YMD}};
  return orders;
}

const std::map<std::string, v1::DecimalMark>& DecimalMarks() {
  static const std::map<std::string, v1::DecimalMark> marks = {{"point", v1::DECIMAL_MARK_POINT},
                                                               {".", v1::DECIMAL_MARK_POINT},
                                                               {"comma", v1::DECIMAL_MARK_COMMA},
                                                               {",", v1::DECIMAL_MARK_COMMA}};
  return marks;
}

absl::Status Evaluate(const Invocation& invocation, const FormulaArguments& arguments) {
  v1::Work work;
  v1::EvaluateRequest& request = invocation.SetDeviceAndPriority(work.mutable_evaluate());
  request.mutable_formulas()->Assign(arguments.formulas.begin(), arguments.formulas.end());
  for (const std::string& definition : arguments.names) {
    const size_t equals = definition.find('=');
    if (equals == std::string::npos)
      return InvalidInput("name", absl::StrCat(Quote(definition), " is not such as rate=0.05"));
    (*request.mutable_names())[definition.substr(0, equals)] = definition.substr(equals + 1);
  }
  request.set_seed(arguments.seed);
  request.set_output_format(v1::COLUMN_FORMAT_CSV);
  v1::CsvTable& csv = *request.mutable_csv();
  csv.set_quoted_is_text(arguments.quoted_is_text);
  csv.set_keep_empty_rows(arguments.keep_empty_rows);
  if (!arguments.dates.empty()) csv.set_date_order(DateOrders().at(arguments.dates));
  if (!arguments.decimal.empty()) csv.set_decimal_mark(DecimalMarks().at(arguments.decimal));
  csv.mutable_text_columns()->Assign(arguments.text_columns.begin(), arguments.text_columns.end());
  csv.set_header_row(arguments.header_row);
  ASSIGN_OR_RETURN(*csv.mutable_file()->mutable_data(), ReadFile(arguments.table));
  return invocation.RunWork(std::move(work), arguments.output);
}

absl::Status ListFunctions(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const client::Client client, invocation.Connect());
  ASSIGN_OR_RETURN(const v1::ListFunctionsResponse response, client.ListFunctions());
  if (invocation.json) return PrintJson(response);
  std::string page = "# Functions\n\nThis list is the output of `quern functions`.\n";
  std::string_view family;
  for (const v1::FormulaFunction& function : response.functions()) {
    if (std::exchange(family, function.family()) != function.family())
      absl::StrAppend(&page, "\n## ", family, "\n\n");
    absl::StrAppend(&page, "- `", function.signature(), "`");
    if (!function.aliases().empty())
      absl::StrAppend(&page, ", or `", absl::StrJoin(function.aliases(), "`, `"), "`");
    page += '\n';
  }
  return WriteFile("-", page);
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
  RegisterReport<v1::EvaluateResponse>(Print);
  const auto arguments = std::make_shared<FormulaArguments>();
  CLI::App* parser =
      app.add_subcommand("formula", "Fill formulas down a table and print their columns as CSV");
  parser->add_option("TABLE", arguments->table, "A CSV or TSV file; its header is row 1")
      ->required();
  parser
      ->add_option("-f,--formula", arguments->formulas,
                   "A cell and its formula, such as 'Z2=B2+C2'; repeatable")
      ->allow_extra_args(false)
      ->required();
  parser->add_option("--name", arguments->names, "A defined name, such as 'rate=0.05'; repeatable")
      ->allow_extra_args(false);
  parser->add_option("--seed", arguments->seed, "For RAND and RANDBETWEEN");
  parser
      ->add_option("-o,--output", arguments->output,
                   "Write a .csv or .tsv file, and print a report")
      ->check([](const std::string& path) {
        return std::string(CheckExtension(path, "a table", kTableExtensions).message());
      });
  parser->add_option("--dates", arguments->dates, "The order of the parts of a date such as 1/2/24")
      ->transform(CLI::IsMember(DateOrders(), CLI::ignore_case));
  parser->add_option("--decimal", arguments->decimal, "The decimal mark: point or comma")
      ->transform(CLI::IsMember(DecimalMarks(), CLI::ignore_case).description(""));
  parser
      ->add_option("--text", arguments->text_columns,
                   "Read this column as text: a header, or letters such as B; repeatable")
      ->allow_extra_args(false);
  parser->add_option("--header-row", arguments->header_row, "The line that holds the headers")
      ->check(CLI::Range(1, INT_MAX).description(""));
  parser->add_flag("--quoted-is-text", arguments->quoted_is_text,
                   "Read \"12\" as text, not as a number");
  parser->add_flag("--keep-empty-rows", arguments->keep_empty_rows,
                   "Count lines such as ,, as blank rows");
  return {parser,
          [arguments](const Invocation& invocation) { return Evaluate(invocation, *arguments); }};
}

Command AddFunctionsCommand(CLI::App& app) {
  return {app.add_subcommand("functions", "List the functions that formulas may call"),
          ListFunctions};
}

}  // namespace quern::cli
