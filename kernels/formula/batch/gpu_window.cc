#include "kernels/formula/batch/gpu_window.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "kernels/formula/batch/host_tables.h"
#include "kernels/formula/batch/window_source.h"
#include "kernels/formula/functions/core_source.h"

namespace quern::formula {
namespace {

absl::StatusOr<KernelArguments> ColumnPairArguments(GpuInputs& inputs, const TermSource& source,
                                                    int64_t origin) {
  KernelArguments arguments;
  RETURN_IF_ERROR(inputs.AddView(source.x, origin, arguments));
  RETURN_IF_ERROR(inputs.AddView(source.y, origin + source.offset, arguments));
  return arguments;
}

}  // namespace

ProgramSource WindowSource(const Function& function) {
  return {absl::StrCat(kCoreSource, "\n#define FINALIZE ", function.symbol, "\n", kWindowSource),
          {{"AGGREGATE", function.aggregate}}};
}

absl::StatusOr<Buffer> BuildAggregateTree(GpuInputs& inputs, Program& program,
                                          const TermSource& source) {
  constexpr size_t kThreads = 256;
  const auto extent_of = [&](ColumnId id) {
    const GridColumn& column = inputs.grid().ColumnAt(id);
    return view_of(nullptr, column.start(), column.length(), blank());
  };
  const ColumnPair extent = column_pair(extent_of(source.x), extent_of(source.y), source.offset);
  ASSIGN_OR_RETURN(const KernelArguments columns, ColumnPairArguments(inputs, source, 0));
  ASSIGN_OR_RETURN(Buffer tree,
                   inputs.gpu().Allocate(AggregateTreeBytes(source.aggregate, extent)));
  int64_t below = -1, level = 0;
  for (int64_t count = (extent.end - extent.first) / FAN_OUT; count > 0; count /= FAN_OUT) {
    RETURN_IF_ERROR(inputs.gpu().stream().Launch(
        program, "build_level",
        {.blocks = DivideRoundingUp<size_t>(count, kThreads), .threads = kThreads},
        Joined(columns, {tree, below, level, count})));
    below = std::exchange(level, level + count * words_of(source.aggregate));
  }
  return tree;
}

absl::Status ComputeWindows(GpuInputs& inputs, Program& program, const Term& term,
                            const Buffer* tree, int64_t base_row, int64_t first, int64_t end,
                            const Buffer& results) {
  constexpr int64_t kThreads = 128, kItems = kMaxSegmentRows / kThreads;
  const bool expands = term.top.is_absolute;
  const int64_t top = term.top.row - (expands ? base_row : 0);
  const int64_t width = expands ? kThreads : std::min(kThreads, (term.bottom.row - top) / kItems);
  const int64_t block_rows = kThreads / width * width * kItems;
  ASSIGN_OR_RETURN(KernelArguments columns, ColumnPairArguments(inputs, term.source, base_row));
  return inputs.gpu().stream().Launch(
      program, "compute_windows",
      {.blocks = DivideRoundingUp<size_t>(end - first, block_rows),
       .threads = kThreads,
       .shared_bytes = kThreads * (kItems + 1) * sizeof(double)},
      Joined(std::move(columns),
             {tree != nullptr ? *tree : results, u32{tree != nullptr}, results, first, end, top,
              term.bottom.row, u32{expands}, static_cast<u32>(width)}));
}

}  // namespace quern::formula
