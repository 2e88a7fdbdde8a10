#pragma once

// A script, which is all that a device is sent for some commands, and the class that writes one.

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "kernels/likelihood/session/shape.h"

namespace quern::likelihood::session {

enum class Kernel : uint8_t {
  kCopyNumbers,
  kCopyPartials,
  kMakeMatrices,
  kUpdatePartials,
  kUpdateScales,
  kIntegrate,
};

// A pass over items that do not depend on each other.
struct Launch {
  Kernel kernel;
  u32 at;  // Where its Pass lies in the script.
  size_t items;
  double item_cost;  // About as long as this many multiply-adds.
};

// All that a device is sent for some commands: one upload, some launches and one download.
struct Script {
  std::vector<double> numbers;
  std::vector<Launch> launches;
  size_t answer_count = 0;
};

// Means every pattern where a partition may be named.
inline constexpr int kEveryPartition = -1;

double CostOfStep(const Pass& sizes);

// Writes a script. Neighbouring work of one kind shares a launch, whichever command it came from.
class ScriptWriter {
 public:
  explicit ScriptWriter(const MemoryMap& map) : map_(map) {}

  // Of the script and its answers so far.
  size_t bytes() const { return (script_.numbers.size() + script_.answer_count) * sizeof(double); }

  // Both return a position in doubles.
  template <typename Range>
  u32 Include(const Range& values) {
    return IncludeBytes(std::as_bytes(std::span(values)));
  }
  u32 ReserveAnswers(size_t count);

  void Copy(Kernel kernel, const Transfer& transfer, u32 outside);

  void Add(const MatrixJob& job);
  // `inputs` are steps that only this one needs.
  void Add(const Step& step, int partition, std::span<const Step> inputs = {});
  void Add(const ScaleStep& step, int partition);
  void Integrate(const std::map<int, std::vector<Term>>& terms, u32 sums);

  // Leaves this ready for the next script.
  Script Finish();

 private:
  u32 IncludeBytes(std::span<const std::byte> bytes);
  void BeginPass(Kernel kernel, size_t items, double item_cost, const Pass& pass);
  template <typename Record>
  void WriteLists(Kernel kernel, const std::map<int, std::vector<Record>>& lists,
                  double record_cost, u32 outside = 0);
  // Ends the pass that is being gathered, unless it is of this kind.
  void Gather(Kernel kernel, int partition);
  void Flush();

  const MemoryMap& map_;

  Script script_;

  // The pass that is being gathered.
  Kernel kernel_ = Kernel::kMakeMatrices;
  bool is_partitioned_ = false;
  std::vector<MatrixJob> jobs_;
  absl::flat_hash_set<Line> matrices_written_, matrices_read_;
  std::map<int, std::vector<Step>> steps_;
  std::map<int, std::vector<ScaleStep>> scale_steps_;
  size_t most_scale_sources_ = 0;
};

}  // namespace quern::likelihood::session
