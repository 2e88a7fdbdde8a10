#pragma once

// The array primitives in Quern's own kernels, which run on any GPU.

#include <memory>

#include "backends/gpu.h"
#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

class GpuPrimitives : public Primitives {
 public:
  // A scan's tile polls `max_polls` times for the aggregates before it, which by default takes tens
  // of milliseconds. If it gives up, further launches produce the same result (reduce_scan.cl).
  explicit GpuPrimitives(Gpu& gpu, uint32_t max_polls = 1 << 16)
      : gpu_(gpu), max_polls_(max_polls) {}

  absl::Status PrepareMaps() override { return MapProgram().status(); }
  absl::Status PrepareFolds(int fold, int type, bool by_segments) override {
    return FoldProgram(fold, type, by_segments).status();
  }
  absl::Status PrepareSort(int key_type, std::optional<int> value_type) override;

  absl::StatusOr<MapResult> Run(const MapArgs& args) override;
  absl::StatusOr<Array> Reduce(const Array& array, int fold, const Array* factors) override;
  absl::StatusOr<Array> Scan(const Array& array, const ScanOptions& options) override;
  absl::StatusOr<Pairs> Sort(const Pairs& pairs) override;
  absl::StatusOr<Array> Histogram(const Array& bins, uint64_t bin_count) override;
  absl::Status Finish() override { return gpu_.stream().Synchronize(); }

 protected:
  Gpu& gpu() const { return gpu_; }
  // For a very large result it first yields, so that others wait for one pass and not for a step.
  absl::StatusOr<Buffer> Allocate(int type, uint64_t length);
  // Waits for the launches so far, which would otherwise run in another task's turn.
  absl::Status FinishAndYield();
  Array ArrayOf(int type, uint64_t length, Buffer buffer) {
    return {type,
            std::make_shared<const ResidentData>(gpu_, std::move(buffer), length * SizeOf(type))};
  }

 private:
  using ProgramOr = absl::StatusOr<std::shared_ptr<Program>>;

  ProgramOr MapProgram();
  ProgramOr FoldProgram(int fold, int type, bool by_segments);
  ProgramOr SortProgram(int key_type, std::optional<int> value_type);

  size_t warps() const { return gpu_.info().has_warp_instructions ? 8 : 1; }
  // Enough blocks for a grid-stride loop over `items` to fill the device.
  size_t BlocksFor(uint64_t items, size_t per_block) const;

  Gpu& gpu_;
  const uint32_t max_polls_;
};

}  // namespace quern::arrays
