#pragma once

#include <memory>

#include "backends/gpu.h"
#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

// The primitives in Quern's own kernels, for any GPU.
class GpuPrimitives : public Primitives {
 public:
  // A tile of a scan looks `max_polls` times for the totals before it, which takes tens of
  // milliseconds on a GPU. If they are not there, further launches get the same result.
  explicit GpuPrimitives(Gpu& gpu, uint32_t max_polls = 1 << 16)
      : gpu_(gpu), max_polls_(max_polls) {}

  absl::Status PreparePasses() override { return PassProgram().status(); }
  absl::Status PrepareFolds(int fold, int type, bool by_segments) override {
    return FoldProgram(fold, type, by_segments).status();
  }
  absl::Status PrepareSort(int key_type, std::optional<int> value_type) override;

  absl::StatusOr<PassResult> Run(const PassOrder& order) override;
  absl::StatusOr<Array> Reduce(const Array& array, int fold, const Array* factors) override;
  absl::StatusOr<Array> Scan(const Array& array, const ScanOrder& order) override;
  absl::StatusOr<Pairs> Sort(const Pairs& pairs) override;
  absl::StatusOr<Array> Count(const Array& bins, uint64_t bin_count) override;
  absl::Status Finish() override { return gpu_.stream().Synchronize(); }

 protected:
  Gpu& gpu() const { return gpu_; }
  absl::StatusOr<Buffer> Allocate(int type, uint64_t length) {
    return gpu_.Allocate(length * SizeOf(type));
  }
  Array ArrayOf(int type, uint64_t length, Buffer buffer) {
    return {type,
            std::make_shared<const ResidentData>(gpu_, std::move(buffer), length * SizeOf(type))};
  }

 private:
  using ProgramOr = absl::StatusOr<std::shared_ptr<Program>>;

  ProgramOr PassProgram();
  ProgramOr FoldProgram(int fold, int type, bool by_segments);
  ProgramOr SortProgram(int key_type, std::optional<int> value_type);

  size_t warps() const { return gpu_.info().has_warp_instructions ? 8 : 1; }
  // Enough for a loop over `items` to fill the device, and a multiple of what fits at once.
  size_t BlocksFor(uint64_t items, size_t per_block) const;

  Gpu& gpu_;
  const uint32_t max_polls_;
};

}  // namespace quern::arrays
