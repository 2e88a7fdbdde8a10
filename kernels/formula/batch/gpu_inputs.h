#pragma once

// Copies the columns that a group reads to a GPU, and keeps them there for as long as it lives.

#include <map>
#include <memory>
#include <vector>

#include "backends/gpu.h"
#include "kernels/formula/grid/grid.h"

namespace quern::formula {

using KernelArguments = std::vector<KernelArgument>;

class GpuInputs {
 public:
  GpuInputs(Gpu& gpu, Grid& grid) : gpu_(gpu), grid_(grid) {}

  Gpu& gpu() const { return gpu_; }
  Grid& grid() const { return grid_; }

  absl::StatusOr<const Buffer*> Cells(ColumnId id) {
    std::shared_ptr<const ResidentData>& cells = held_[id];
    if (cells == nullptr) {
      ASSIGN_OR_RETURN(cells, grid_.ColumnAt(id).Snapshot());
    }
    return cells->On(gpu_);
  }

  // Appends the four kernel arguments that view_of takes, with rows counted from `origin`.
  absl::Status AddView(ColumnId id, int64_t origin, KernelArguments& arguments) {
    const GridColumn& column = grid_.ColumnAt(id);
    ASSIGN_OR_RETURN(const Buffer* cells, Cells(id));
    arguments.insert(arguments.end(),
                     {*cells, column.start() - origin, column.length(), column.header});
    return absl::OkStatus();
  }

 private:
  Gpu& gpu_;
  Grid& grid_;
  std::map<ColumnId, std::shared_ptr<const ResidentData>> held_;
};

inline KernelArguments Joined(KernelArguments first, std::initializer_list<KernelArgument> more) {
  first.insert(first.end(), more);
  return first;
}

}  // namespace quern::formula
