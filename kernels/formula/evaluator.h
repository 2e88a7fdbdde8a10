#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/formula/kernel_generator.h"
#include "kernels/formula/sheet.h"

namespace quern::formula {

// Computes the columns of one stage: Start, then Run over consecutive rows until all are done, then
// Finish, which puts the cells in the sheet. The sheet and the formulas outlive it.
class Evaluator {
 public:
  virtual ~Evaluator() = default;
  virtual absl::Status Start() = 0;
  virtual absl::Status Run(int64_t first, int64_t end) = 0;
  virtual void Finish() = 0;
};

std::unique_ptr<Evaluator> MakeCpuEvaluator(Cpu& cpu, Sheet& sheet,
                                            std::span<const Formula> formulas, const Stage& stage);

absl::StatusOr<std::unique_ptr<Evaluator>> MakeGpuEvaluator(Gpu& gpu, Sheet& sheet,
                                                            const Formula& formula,
                                                            FormulaKernel kernel);

}  // namespace quern::formula
