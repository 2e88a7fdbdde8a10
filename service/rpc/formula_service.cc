#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/arrays/engine.h"
#include "kernels/formula/engine.h"
#include "kernels/formula/grid/columns_read.h"
#include "kernels/formula/language/parser.h"
#include "kernels/formula/table/csv.h"
#include "quern/v1/formula.grpc.pb.h"
#include "service/rpc/arrays.h"
#include "service/rpc/cells.h"
#include "service/rpc/evaluations.h"
#include "service/rpc/files.h"
#include "service/rpc/packed_cells.h"
#include "service/rpc/recalculating.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

using formula::Column;
using formula::Formula;
using formula::Value;

// As numbers, about what fits the 4 MiB that clients accept by default.
constexpr size_t kMaxInlineCells = 200'000;

absl::StatusOr<Column> ReadCells(Resources& resources, Cpu& host, const v1::Column& column) {
  const int sources = !column.array_handle().empty() + !column.cells().empty() +
                      !column.numbers().empty() + column.has_packed();
  if (sources > 1) {
    return InvalidInput("table", "a column has one of numbers, cells, array_handle and packed");
  }
  if (column.has_packed()) return Unpack(resources, column.packed());
  if (!column.array_handle().empty()) {
    ASSIGN_OR_RETURN(const std::shared_ptr<const arrays::Array> kept,
                     resources.Get(kArrays, column.array_handle()));
    return arrays::AsColumn(*kept, host);
  }
  if (column.cells().empty()) {
    ASSIGN_OR_RETURN(HostBuffer numbers,
                     HostBuffer::CopyOf(std::span(column.numbers().data(), column.numbers_size())));
    return Column::FromNumbers(std::move(numbers));
  }
  std::vector<Value> values;
  for (const v1::Cell& cell : column.cells()) {
    ASSIGN_OR_RETURN(values.emplace_back(), FromProto(cell));
  }
  return Column::FromValues(values);
}

absl::StatusOr<formula::CsvOptions> OptionsOf(const v1::CsvTable& csv, bool has_header) {
  if (!v1::DateOrder_IsValid(csv.date_order()) || !v1::DecimalMark_IsValid(csv.decimal_mark())) {
    return InvalidInput("request", "its date_order or decimal_mark is unknown");
  }
  if (csv.header_row() < 0) return InvalidInput("request", "its header_row is negative");
  formula::CsvOptions options{
      .quoted_is_text = csv.quoted_is_text(),
      .keep_empty_rows = csv.keep_empty_rows(),
      .has_header = has_header,
      .text_columns = {csv.text_columns().begin(), csv.text_columns().end()},
      .header_line = static_cast<size_t>(csv.header_row())};
  if (csv.date_order() != v1::DATE_ORDER_UNSPECIFIED) {
    options.date_order = csv.date_order() == v1::DATE_ORDER_MDY   ? formula::DateOrder::kMdy
                         : csv.date_order() == v1::DATE_ORDER_DMY ? formula::DateOrder::kDmy
                                                                  : formula::DateOrder::kYmd;
  }
  if (csv.decimal_mark() != v1::DECIMAL_MARK_UNSPECIFIED) {
    options.decimal_mark = csv.decimal_mark() == v1::DECIMAL_MARK_POINT
                               ? formula::DecimalMark::kPoint
                               : formula::DecimalMark::kComma;
  }
  return options;
}

// A table that does not come from CSV has no diagnostics.
absl::StatusOr<formula::CsvTable> ReadTable(Resources& resources, Cpu& host,
                                            const v1::EvaluateRequest& request) {
  bool starts_in_row_1 = false;
  for (const std::string& text : request.formulas()) {
    ASSIGN_OR_RETURN(const int64_t row, formula::FirstRowOf(text));
    starts_in_row_1 |= row == 1;
  }
  if (!request.has_table()) {
    const v1::CsvTable& csv = request.csv();
    ASSIGN_OR_RETURN(const FileContents file,
                     OpenFile(resources, csv.file(), "table", "csv.file or table"));
    ASSIGN_OR_RETURN(const formula::CsvOptions options, OptionsOf(csv, !starts_in_row_1));
    return formula::ReadCsv(file.bytes, options);
  }
  if (request.table().columns_size() > formula::kMaxColumns) {
    return InvalidInput("table", absl::StrCat("it may have ", formula::kMaxColumns, " columns"));
  }
  formula::CsvTable table;
  for (const v1::Column& column : request.table().columns()) {
    absl::StatusOr<Column> cells = ReadCells(resources, host, column);
    if (!cells.ok()) {
      return WithContext(
          cells.status(),
          "in column " + formula::ColumnName(static_cast<int>(table.columns.size())));
    }
    cells->header = column.header().empty() ? Value() : Value::Text(column.header());
    table.columns.push_back(*std::move(cells));
  }
  return table;
}

absl::Status WriteResults(Resources& resources, v1::ColumnFormat format,
                          const formula::Results& results, v1::EvaluateResponse& response) {
  for (size_t i = 0; i < results.columns.size(); ++i) {
    const Column& column = results.columns[i];
    v1::FormulaResult& result = *response.add_results();
    result.set_column(column.header.text);
    ToProto(results.placements[i], *result.mutable_placement());
    if (format == v1::COLUMN_FORMAT_RESIDENT) {
      ASSIGN_OR_RETURN(*result.mutable_array_handle(),
                       resources.Add(kArrays, std::make_shared<arrays::Array>(
                                                  arrays::Array::FromColumn(column))));
    } else if (format == v1::COLUMN_FORMAT_PACKED) {
      RETURN_IF_ERROR(Pack(resources, column, *result.mutable_packed()));
    } else if (format == v1::COLUMN_FORMAT_CELLS) {
      ASSIGN_OR_RETURN(const std::vector<Value> values, column.Values());
      for (const Value& value : values) ToProto(value, *result.add_cells());
    }
  }
  if (format != v1::COLUMN_FORMAT_CSV) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::string csv, WriteCsv(results.columns));
  return ReturnText(resources, std::move(csv), *response.mutable_csv());
}

class Evaluating final : public Computation {
 public:
  using Request = v1::EvaluateRequest;
  using Response = v1::EvaluateResponse;

  explicit Evaluating(Engines<formula::Engine>& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources) {
    if (!v1::ColumnFormat_IsValid(request.output_format())) {
      return InvalidInput("request", "its output_format is unknown");
    }
    format_ = std::max(request.output_format(), v1::COLUMN_FORMAT_CELLS);
    RETURN_IF_ERROR(formula::CheckFormulaCount(request.formulas_size()));
    request_ = &request;
    ASSIGN_OR_RETURN(table_, ReadTable(resources, engines_.host(), request));
    RETURN_IF_ERROR(ReadFormulasAndWarnings(request));
    if (!request.previous_evaluation_handle().empty()) {
      ASSIGN_OR_RETURN(previous_,
                       resources.Get(kEvaluations, request.previous_evaluation_handle()));
    }
    if (format_ == v1::COLUMN_FORMAT_CELLS && cells() > kMaxInlineCells) {
      return InvalidInput("request", absl::StrCat("the results have more than ", kMaxInlineCells,
                                                  " cells; ask for another output_format"));
    }
    return absl::OkStatus();
  }

  Outline outline() const override { return {cells(), "cells"}; }

  Demand DemandOn(const Device& device) const override {
    constexpr double kBytesPerWrittenCell = 50;  // The number, and its text twice.
    Demand demand = engines_[device].Estimate(table_, formulas_);
    if (format_ == v1::COLUMN_FORMAT_RESIDENT) return demand;
    if (device.info().is_accelerator) demand.copied_bytes += cells() * sizeof(double);
    const bool is_packed = format_ == v1::COLUMN_FORMAT_PACKED;
    demand.host_bytes += cells() * (is_packed ? 3 * sizeof(double) : kBytesPerWrittenCell);
    return demand;
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part /*part*/) override {
    return engines_[device].Evaluate(table_, formulas_, previous_->evaluation,
                                     WaitsForKernels(request_->device()));
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    results_ = TakeResult<formula::Results>(task);
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& resources, Message& message) override {
    auto& response = static_cast<Response&>(message);
    response.set_first_row(table_.first_row);
    response.set_row_count(table_.rows());
    response.mutable_warnings()->Add(warnings_.begin(), warnings_.end());
    if (request_->keep()) {
      const auto kept = std::make_shared<KeptEvaluation>();
      *kept->request.mutable_formulas() = request_->formulas();
      *kept->request.mutable_names() = request_->names();
      kept->request.set_seed(request_->seed());
      kept->evaluation = {table_, formulas_, results_.columns};
      ASSIGN_OR_RETURN(*response.mutable_evaluation_handle(), resources.Add(kEvaluations, kept));
    }
    return WriteResults(resources, format_, results_, response);
  }

 private:
  absl::Status ReadFormulasAndWarnings(const Request& request) {
    absl::StatusOr<std::vector<Formula>> formulas = ReadFormulas(request, table_);
    if (!formulas.ok()) {
      // A header may be unknown because the wrong line was taken for the headers.
      ASSIGN_OR_RETURN(warnings_, table_.WarningsFor({}, {}));
      return warnings_.empty() ? formulas.status() : WithContext(formulas.status(), warnings_[0]);
    }
    formulas_ = *std::move(formulas);
    if (table_.diagnostics.empty()) return absl::OkStatus();
    const formula::ColumnsRead read = formula::FindColumnsRead(table_, formulas_);
    ASSIGN_OR_RETURN(warnings_, table_.WarningsFor(read.headers, read.cells));
    return absl::OkStatus();
  }

  double cells() const { return static_cast<double>(table_.rows()) * formulas_.size(); }

  Engines<formula::Engine>& engines_;
  const Request* request_ = nullptr;
  std::shared_ptr<const KeptEvaluation> previous_ = std::make_shared<KeptEvaluation>();
  v1::ColumnFormat format_{};
  std::vector<Formula> formulas_;
  formula::CsvTable table_;
  std::vector<std::string> warnings_;
  formula::Results results_;
};

void DescribeFunctions(v1::ListFunctionsResponse& response) {
  for (const formula::Function& function : formula::AllFunctions()) {
    if (!function.is_public()) continue;
    v1::FormulaFunction& entry = *response.add_functions();
    entry.set_name(function.name());
    for (const std::string_view alias : std::span(function.names).subspan(1))
      entry.add_aliases(alias);
    entry.set_family(function.family);
    entry.set_signature(function.Signature());
  }
}

class FormulaService final : public v1::FormulaService::Service {
 public:
  explicit FormulaService(Daemon daemon)
      : daemon_(daemon), engines_(daemon.runtime.fleet(), daemon.runtime.fleet().cpu()) {
    daemon.runtime.Register<Evaluating>("formula", engines_);
    daemon.runtime.Register<Recalculating>("formula", engines_);
  }

  grpc::Status Recalculate(grpc::ServerContext* context, const v1::RecalculateRequest* request,
                           v1::RecalculateResponse* response) override {
    return Call::ServeWorkload(daemon_, context, "FormulaService/Recalculate", *request, *response);
  }

  grpc::Status ListFunctions(grpc::ServerContext* context,
                             const v1::ListFunctionsRequest* /*request*/,
                             v1::ListFunctionsResponse* response) override {
    return Call::Serve(daemon_, context, "FormulaService/ListFunctions", [&](Call& /*call*/) {
      DescribeFunctions(*response);
      return absl::OkStatus();
    });
  }

  grpc::Status Evaluate(grpc::ServerContext* context, const v1::EvaluateRequest* request,
                        v1::EvaluateResponse* response) override {
    return Call::ServeWorkload(daemon_, context, "FormulaService/Evaluate", *request, *response);
  }

 private:
  Daemon daemon_;
  Engines<formula::Engine> engines_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeFormulaService(Daemon daemon) {
  return std::make_unique<FormulaService>(daemon);
}

}  // namespace quern::service
