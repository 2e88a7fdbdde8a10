#include "kernels/formula/batch/gpu_key_table.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "kernels/formula/batch/host_tables.h"
#include "kernels/formula/batch/key_table_source.h"
#include "kernels/formula/functions/core_source.h"

namespace quern::formula {
namespace {

constexpr int64_t kMaxKeyRows = int64_t{1} << 30;  // So that slots can be counted in 32 bits.
constexpr size_t kTotalBytes = 5 * sizeof(u32);
constexpr size_t kFewSlots = 2048;  // The totals of so many slots fit in shared memory.

struct Statistics {
  u32 claimed, highest_bit, complemented_lowest_bit, has_errors;
};

class KeyTableBuilder {
 public:
  KeyTableBuilder(GpuInputs& inputs, Program& program, const Step& step, const Buffer& texts)
      : inputs_(inputs), gpu_(inputs.gpu()), program_(program), step_(step), texts_(texts) {}

  absl::StatusOr<std::optional<GpuKeyTable>> Build() {
    const Rect values = step_.area.At(0),
               first_range = step_.keys.empty() ? values : step_.keys.front().range;
    const Rect used = UsedPart(inputs_.grid(), first_range);
    if (used.height() >= kMaxKeyRows) return std::nullopt;
    rows_ = used.height();
    const int64_t skipped = used.top - first_range.top;
    RETURN_IF_ERROR(inputs_.AddView(values.column(), values.top + skipped, columns_));
    for (size_t i = 0; i < MAX_KEYS; ++i) {
      const Rect& keys = i < step_.keys.size() ? step_.keys[i].range : first_range;
      RETURN_IF_ERROR(inputs_.AddView(keys.column(), keys.top + skipped, columns_));
    }
    return step_.keys.empty() ? BuildPositions(skipped + 1) : BuildTotals();
  }

 private:
  absl::StatusOr<std::optional<GpuKeyTable>> BuildPositions(int64_t first_position) {
    slots_ = std::bit_ceil(2 * rows_ + 1);
    const u32 flip = step_.order == FROM_FIRST ? ~0U : 0;
    ASSIGN_OR_RETURN(const Buffer owners, Zeroed(slots_ * sizeof(u32)));
    ASSIGN_OR_RETURN(const Buffer best_rows, Zeroed(slots_ * sizeof(u32)));
    ASSIGN_OR_RETURN(Buffer table, gpu_.Allocate(slots_ * sizeof(KeyEntry)));
    RETURN_IF_ERROR(Launch("find_best_rows", ShapeFor(rows_), rows_, {owners, best_rows, flip}));
    RETURN_IF_ERROR(Launch("write_positions", ShapeFor(slots_), rows_,
                           {owners, best_rows, flip, first_position, table}));
    return GpuKeyTable{std::move(table), mask()};
  }

  absl::StatusOr<std::optional<GpuKeyTable>> BuildTotals() {
    ASSIGN_OR_RETURN(const Statistics statistics, ClaimSlots());
    const u32 lowest = statistics.highest_bit == 0 ? 0 : ~statistics.complemented_lowest_bit;
    const size_t magnitude_bits = statistics.highest_bit - lowest + 1 + std::bit_width(rows_);
    if (statistics.has_errors != 0 || magnitude_bits > 127) return std::nullopt;

    ASSIGN_OR_RETURN(Buffer table, gpu_.Allocate(slots_ * step_.keys.size() * sizeof(KeyEntry)));
    ASSIGN_OR_RETURN(const Buffer totals, Zeroed(slots_ * kTotalBytes));
    RETURN_IF_ERROR(Launch("write_slots", ShapeFor(slots_), rows_, {owners_, table}));
    const bool is_private =
        slots_ * kTotalBytes < gpu_.info().block_shared_bytes && slots_ <= kFewSlots;
    LaunchShape adding = ShapeFor(rows_, /*blocks_per_unit=*/is_private ? 5 : 32);
    adding.shared_bytes = (is_private ? slots_ : 1) * kTotalBytes;
    RETURN_IF_ERROR(Launch("add_rows", adding, rows_, {table, totals, lowest, u32{is_private}}));
    RETURN_IF_ERROR(gpu_.stream().Launch(program_, "write_totals", ShapeFor(slots_),
                                         {mask(), totals, lowest, table}));
    return GpuKeyTable{std::move(table), mask()};
  }

  // Grows the table until every key has a slot. A sample of rows goes first and claims most slots,
  // so that the other rows seldom need an atomic operation.
  absl::StatusOr<Statistics> ClaimSlots() {
    const size_t sample = std::min<size_t>(rows_, 1 << 14);
    for (slots_ = kFewSlots;; slots_ = std::min(16 * slots_, std::bit_ceil(2 * rows_ + 2))) {
      ASSIGN_OR_RETURN(owners_, Zeroed(slots_ * sizeof(u32)));
      ASSIGN_OR_RETURN(const Buffer counters, Zeroed(sizeof(Statistics)));
      RETURN_IF_ERROR(Launch("scan_rows", ShapeFor(sample), sample, {u32{0}, owners_, counters}));
      RETURN_IF_ERROR(Launch("scan_rows", ShapeFor(rows_ - sample), rows_,
                             {static_cast<u32>(sample), owners_, counters}));
      Statistics statistics{};
      RETURN_IF_ERROR(gpu_.stream().Read(counters, std::span(&statistics, 1)));
      if (statistics.claimed <= mask() / 2) return statistics;
    }
  }

  u32 mask() const { return slots_ - 1; }

  LaunchShape ShapeFor(size_t items, size_t blocks_per_unit = 32) const {
    constexpr size_t kThreads = 256;
    return {.blocks = std::min(items / kThreads + 1, blocks_per_unit * gpu_.info().compute_units),
            .threads = kThreads};
  }

  absl::StatusOr<Buffer> Zeroed(size_t bytes) {
    ASSIGN_OR_RETURN(Buffer buffer, gpu_.Allocate(bytes));
    RETURN_IF_ERROR(gpu_.stream().Zero(buffer));
    return buffer;
  }

  absl::Status Launch(std::string_view kernel, const LaunchShape& shape, size_t rows,
                      std::initializer_list<KernelArgument> more) {
    KernelArguments arguments = {texts_, static_cast<u32>(rows), mask()};
    arguments.insert(arguments.end(), columns_.begin(), columns_.end());
    return gpu_.stream().Launch(program_, kernel, shape, Joined(std::move(arguments), more));
  }

  GpuInputs& inputs_;
  Gpu& gpu_;
  Program& program_;
  const Step& step_;
  const Buffer& texts_;
  KernelArguments columns_;
  size_t rows_ = 0, slots_ = 0;
  Buffer owners_;
};

}  // namespace

std::optional<ProgramSource> KeyTableSource(const Step& step, const Function& function) {
  if (step.kind == Step::Kind::kHashLookup)
    return ProgramSource{absl::StrCat(kCoreSource, kKeyTableSource), {{"KEYS", 1}}};
  if (!step.filters.empty() ||
      (function.aggregate != AGG_SUM && function.aggregate != AGG_COUNT_ROWS))
    return std::nullopt;
  return ProgramSource{
      absl::StrCat(kCoreSource, "\n#define FINALIZE ", function.symbol, "\n", kKeyTableSource),
      {{"KEYS", step.keys.size()}, {"AGGREGATE", function.aggregate}}};
}

absl::StatusOr<std::optional<GpuKeyTable>> BuildKeyTable(GpuInputs& inputs, Program& program,
                                                         const Step& step, const Buffer& texts) {
  return KeyTableBuilder(inputs, program, step, texts).Build();
}

}  // namespace quern::formula
