// The computation behind FormulaService.Recalculate: reads a workbook, recalculates it, reports
// what changed and writes it out again.

#pragma once

#include <optional>
#include <vector>

#include "kernels/formula/engine.h"
#include "kernels/formula/workbook/workbook.h"
#include "quern/v1/formula.pb.h"
#include "service/rpc/common/files.h"
#include "service/runtime.h"

namespace quern::service {

class RecalculateComputation final : public Computation {
 public:
  using Request = v1::RecalculateRequest;
  using Response = v1::RecalculateResponse;

  explicit RecalculateComputation(Engines<formula::Engine>& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources);
  Info info() const override { return {static_cast<double>(formula_cells_), "cells"}; }
  ResourceEstimate EstimateOn(const Device& device) const override {
    return estimates_.at(&device);
  }
  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part part) override;
  absl::Status Collect(Task& task, Part part) override;
  absl::Status Respond(Resources& resources, Message& message) override;

 private:
  Engines<formula::Engine>& engines_;
  const Request* request_ = nullptr;
  FileContents file_;
  std::vector<Lease> memory_;
  std::unique_ptr<formula::Workbook> workbook_;
  int64_t formula_cells_ = 0;
  std::map<const Device*, ResourceEstimate> estimates_;
  formula::Recalculated result_;
};

}  // namespace quern::service
