#include "kernels/likelihood/session/script.h"

#include <array>
#include <cstring>

#include "base/arithmetic.h"
#include "kernels/likelihood/session/order.h"

namespace quern::likelihood::session {
namespace {

constexpr size_t kUnitBytes = 16;
// Moving a double to or from memory takes as long as this many multiply-adds.
constexpr double kCostOfNumber = 60;
// A slice cannot end within an item, so only lists of up to this cost are kept in one piece.
constexpr double kMaxItemCost = 2e10;

double CostOfBuffer(const Pass& sizes) {
  return kCostOfNumber * sizes.categories * sizes.states * double{GROUP_PATTERNS};
}

}  // namespace

double CostOfStep(const Pass& sizes) {
  return CostOfBuffer(sizes) * (1 + sizes.states / kCostOfNumber);
}

u32 ScriptWriter::IncludeBytes(std::span<const std::byte> bytes) {
  const size_t at = script_.numbers.size();
  script_.numbers.resize(at + RoundUp(bytes.size(), kUnitBytes) / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(script_.numbers.data() + at));
  return at;
}

u32 ScriptWriter::ReserveAnswers(size_t count) {
  return std::exchange(script_.answer_count, script_.answer_count + count);
}

void ScriptWriter::BeginPass(Kernel kernel, size_t items, double item_cost, const Pass& pass) {
  script_.launches.push_back({kernel, Include(std::array{pass}), items, item_cost});
}

void ScriptWriter::Copy(Kernel kernel, const Transfer& transfer, u32 outside) {
  Flush();
  Pass pass = map_.sizes;
  pass.outside = outside;
  BeginPass(kernel, DivideRoundingUp<size_t>(transfer.count, GROUP_PATTERNS),
            kernel == Kernel::kCopyPartials ? CostOfBuffer(map_.sizes)
                                            : kCostOfNumber * double{GROUP_PATTERNS},
            pass);
  Include(std::array{transfer});
}

void ScriptWriter::Gather(Kernel kernel, int partition) {
  const bool is_partitioned = partition != kEveryPartition;
  if (kernel != kernel_ || is_partitioned != is_partitioned_) Flush();
  kernel_ = kernel;
  is_partitioned_ = is_partitioned;
}

void ScriptWriter::Add(const MatrixJob& job) {
  Gather(Kernel::kMakeMatrices, kEveryPartition);
  // The jobs of a pass run in any order.
  const bool is_product = job.kind == MATRIX_PRODUCT;
  if (matrices_read_.contains(job.destination) ||
      (is_product &&
       (matrices_written_.contains(job.left) || matrices_written_.contains(job.right))) ||
      !matrices_written_.insert(job.destination).second) {
    Flush();
    matrices_written_.insert(job.destination);
  }
  if (is_product) matrices_read_.insert({job.left, job.right});
  jobs_.push_back(job);
}

void ScriptWriter::Add(const Step& step, int partition, std::span<const Step> inputs) {
  Gather(Kernel::kUpdatePartials, partition);
  std::vector<Step>& list = steps_[partition];
  for (const Step& input : inputs) list.emplace_back(input).flags |= IS_TRANSIENT;
  list.push_back(step);
  if (list.size() * CostOfStep(map_.sizes) > kMaxItemCost) Flush();
}

void ScriptWriter::Add(const ScaleStep& step, int partition) {
  Gather(Kernel::kUpdateScales, partition);
  scale_steps_[partition].push_back(step);
  most_scale_sources_ =
      std::max<size_t>(most_scale_sources_, step.sources.end - step.sources.begin);
}

void ScriptWriter::Integrate(const std::map<int, std::vector<Term>>& terms, u32 sums) {
  Flush();
  WriteLists(Kernel::kIntegrate, terms, CostOfBuffer(map_.sizes), sums);
}

template <typename Record>
void ScriptWriter::WriteLists(Kernel kernel, const std::map<int, std::vector<Record>>& lists,
                              double record_cost, u32 outside) {
  if (lists.empty()) return;
  Pass pass = map_.sizes;
  pass.segments = lists.contains(kEveryPartition) ? 0 : map_.segments[0];
  pass.outside = outside;
  pass.list_count = lists.size();
  std::vector<List> index;
  u32 unit = (sizeof(Pass) + lists.size() * sizeof(List)) / kUnitBytes;
  size_t longest = 0;
  for (const auto& [partition, list] : lists) {
    const u32 end = unit + list.size() * sizeof(Record) / kUnitBytes;
    index.push_back({{std::exchange(unit, end), end}, static_cast<u32>(std::max(partition, 0))});
    longest = std::max(longest, list.size());
  }
  BeginPass(kernel, map_.groups, longest * record_cost, pass);
  Include(index);
  for (const auto& [partition, list] : lists) Include(list);
}

void ScriptWriter::Flush() {
  const Pass& sizes = map_.sizes;
  if (!jobs_.empty()) {
    BeginPass(Kernel::kMakeMatrices, jobs_.size() * sizes.categories,
              (sizes.states + kCostOfNumber) * sizes.states * sizes.states, sizes);
    Include(jobs_);
    jobs_.clear();
    // Unlike clear(), this keeps the memory.
    matrices_written_.erase(matrices_written_.begin(), matrices_written_.end());
    matrices_read_.clear();
  }
  for (auto& [partition, list] : steps_) OrderForReuse(list);
  WriteLists(Kernel::kUpdatePartials, std::exchange(steps_, {}), CostOfStep(sizes));
  WriteLists(Kernel::kUpdateScales, std::exchange(scale_steps_, {}),
             kCostOfNumber * (2 + std::exchange(most_scale_sources_, 0)) * double{GROUP_PATTERNS});
}

Script ScriptWriter::Finish() {
  Flush();
  return std::exchange(script_, {});
}

}  // namespace quern::likelihood::session
