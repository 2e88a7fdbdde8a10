#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "kernels/formula/cells/cells_source.h"
#include "kernels/formula/evaluator.h"
#include "kernels/formula/fill_down_source.h"
#include "kernels/formula/pyramid_source.h"

namespace quern::formula {
namespace {

constexpr size_t kThreads = 256;
// Each thread takes many rows, to spread the cost of fixed aggregates, but not so many that the
// last blocks to finish leave the device idle.
constexpr size_t kBlocksPerComputeUnit = 128;

class GpuEvaluator final : public Evaluator {
 public:
  GpuEvaluator(Gpu& gpu, Sheet& sheet, const Formula& formula, FormulaKernel kernel)
      : gpu_(gpu), sheet_(sheet), formula_(formula), kernel_(std::move(kernel)) {}

  absl::Status Compile() {
    ASSIGN_OR_RETURN(program_, gpu_.programs().Get(
                                   {absl::StrCat(kCellsSource, kernel_.source, kFillDownSource)}));
    for (const FormulaKernel::Parameter& parameter : kernel_.parameters) {
      if (const auto* pyramid = std::get_if<PyramidOf>(&parameter)) {
        ASSIGN_OR_RETURN(pyramid_programs_[pyramid->fold],
                         gpu_.programs().Get({absl::StrCat(kCellsSource, kPyramidSource),
                                              {{"FOLD", pyramid->fold}}}));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Start() override {
    ASSIGN_OR_RETURN(results_, gpu_.Allocate(sheet_.rows * sizeof(double)));
    TextPool& texts = *sheet_.texts;
    ASSIGN_OR_RETURN(const Buffer* numbers, Keep(gpu_.Upload(texts.numbers())));
    ASSIGN_OR_RETURN(
        const Buffer* ranks,
        Keep(gpu_.Upload(sheet_.OrdersText(formula_) ? texts.Rank() : std::span<const u32>())));
    arguments_ = {results_, formula_.first_row - sheet_.first_row, int64_t{0}, int64_t{0}, *numbers,
                  *ranks};

    for (const FormulaKernel::Parameter& parameter : kernel_.parameters) {
      if (const auto* number = std::get_if<double>(&parameter)) {
        arguments_.emplace_back(*number);
      } else if (const auto* integer = std::get_if<int64_t>(&parameter)) {
        arguments_.emplace_back(*integer);
      } else {
        const auto* cells = std::get_if<CellsOf>(&parameter);
        ASSIGN_OR_RETURN(const Buffer* buffer,
                         cells != nullptr ? Cells(cells->column)
                                          : Keep(BuildPyramid(std::get<PyramidOf>(parameter))));
        arguments_.emplace_back(*buffer);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Run(int64_t first, int64_t end) override {
    arguments_[2] = first;
    arguments_[3] = end;
    const size_t blocks = std::min(DivideRoundingUp<size_t>(end - first, kThreads),
                                   kBlocksPerComputeUnit * gpu_.info().compute_units);
    RETURN_IF_ERROR(gpu_.stream().Launch(*program_, "fill_down",
                                         {.blocks = blocks, .threads = kThreads}, arguments_));
    return gpu_.stream().Synchronize();
  }

  void Finish() override {
    sheet_.columns.at(formula_.column).cells = std::make_shared<const ResidentData>(
        gpu_, std::move(results_), sheet_.rows * sizeof(double));
  }

 private:
  absl::StatusOr<const Buffer*> Cells(int column) {
    return sheet_.columns.at(column).cells->On(gpu_);
  }

  absl::StatusOr<const Buffer*> Keep(absl::StatusOr<Buffer> buffer) {
    RETURN_IF_ERROR(buffer.status());
    return &scratch_.emplace_back(*std::move(buffer));
  }

  absl::StatusOr<Buffer> BuildPyramid(PyramidOf which) {
    const int64_t length = sheet_.columns.at(which.column).length;
    ASSIGN_OR_RETURN(const Buffer* cells, Cells(which.column));
    ASSIGN_OR_RETURN(Buffer pyramid, gpu_.Allocate(PyramidSize(length) * sizeof(Tally)));
    int64_t below = -1;
    int64_t level = 0;
    for (int64_t count = length / FAN_OUT; count > 0; count /= FAN_OUT) {
      RETURN_IF_ERROR(gpu_.stream().Launch(
          *pyramid_programs_.at(which.fold), "build_level",
          {.blocks = DivideRoundingUp<size_t>(count, kThreads), .threads = kThreads},
          {*cells, pyramid, below, level, count}));
      below = std::exchange(level, level + count);
    }
    return pyramid;
  }

  Gpu& gpu_;
  Sheet& sheet_;
  const Formula& formula_;
  const FormulaKernel kernel_;
  std::shared_ptr<Program> program_;
  std::map<int, std::shared_ptr<Program>> pyramid_programs_;  // By fold.

  Buffer results_;
  std::deque<Buffer> scratch_;
  std::vector<KernelArgument> arguments_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Evaluator>> MakeGpuEvaluator(Gpu& gpu, Sheet& sheet,
                                                            const Formula& formula,
                                                            FormulaKernel kernel) {
  auto evaluator = std::make_unique<GpuEvaluator>(gpu, sheet, formula, std::move(kernel));
  RETURN_IF_ERROR(evaluator->Compile());
  return evaluator;
}

}  // namespace quern::formula
