// A batch runs in waves, each of enough board groups (board_group.h) to keep the device busy. A
// checkpoint holds the results of finished waves only.

#include "kernels/life/batch/batch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/errors.h"
#include "kernels/life/batch/batch_stepper.h"

namespace quern::life {
namespace {

constexpr uint32_t kCheckpointVersion = 1;

Wave WaveOf(const Batch& batch) {
  constexpr u32 kSpareWords = 32;  // The CPU's last vector may run this far past the cells.
  const auto& [transition, grid] = batch.rule;
  const u32 width = grid.x.size;
  const u32 height = grid.y.size;
  const bool are_soups = batch.soups > 0;
  const u32 start_width = are_soups ? batch.first_soup.width : width;
  const u32 start_height = are_soups ? batch.first_soup.height : height;
  return {.generations = batch.generations,
          .max_period = batch.max_period,
          .alternates = transition.alternates(),
          .width = width,
          .height = height,
          .planes = static_cast<u32>(transition.planes()),
          .plane_words = RoundUp((width + 2) * (height + 2) + kSpareWords, kSpareWords),
          .start_width = start_width,
          .start_height = start_height,
          .start_left = width / 2 - start_width / 2,
          .start_top = height / 2 - start_height / 2,
          .are_soups = are_soups,
          .density = batch.first_soup.density};
}

std::vector<Ghost> GhostsOf(const Grid& grid, const Wave& wave) {
  const Edges edges = grid.EdgesOf(wave.width, wave.height);
  const auto word_of = [&](i32 x, i32 y) -> u32 { return (y + 1) * (edges.width + 2) + x + 1; };
  std::vector<Ghost> ghosts;
  for (i32 y = -1; y <= edges.height; ++y) {
    const bool is_ghost_row = y < 0 || y == edges.height;
    for (i32 x = -1; x <= edges.width; x += is_ghost_row ? 1 : edges.width + 1) {
      i32 from_x = x;
      i32 from_y = y;
      ghosts.push_back({word_of(x, y), wrap_cell(edges, &from_x, &from_y) ? word_of(from_x, from_y)
                                                                          : wave.plane_words - 1});
    }
  }
  return ghosts;
}

size_t GroupBytes(const Wave& wave) {
  return copy_offset(wave, 1, 0) * sizeof(u32) +
         (wave.are_soups ? 0 : size_t{GROUP_BOARDS} * start_words(wave) * sizeof(u64));
}

// Many groups for each compute unit, so that few units idle while the slowest group finishes.
size_t GroupsPerWave(const Wave& wave, const Device& device) {
  constexpr size_t kMaxBytes = size_t{1} << 30;
  return std::min(32 * device.info().compute_units, kMaxBytes / GroupBytes(wave));
}

class BatchTask final : public TaskFor<BatchResult> {
 public:
  BatchTask(Device& device, const Batch& batch, Part part, SliceSizer& sizer,
            std::function<std::shared_ptr<const RuleSource>()> rule_source)
      : device_(device),
        batch_(batch),
        first_(batch.size() * part.index / part.count),
        count_(batch.size() * (part.index + 1) / part.count - first_),
        sizer_(sizer),
        rule_source_(std::move(rule_source)),
        wave_(WaveOf(batch)) {}

  absl::Status RunSlice() override {
    if (states_.empty()) return StartWave();
    const size_t running = std::ranges::count(states_, 0U, &GroupState::is_finished);
    if (running == 0) return FinishWave();
    // A generation has a minimum cost, however few and small the running groups are.
    const double cost =
        4.0 * stepper_->gates() * std::max(wave_.plane_words, 2048U) *
        std::max(running, device_.info().compute_units * (device_.AsGpu() != nullptr ? 4 : 1));
    return sizer_.Run([&](double budget) -> absl::StatusOr<double> {
      const u32 generations = PiecesWithin(budget, cost, 1 << 20);
      RETURN_IF_ERROR(stepper_->Advance(generations, states_));
      return generations * cost;
    });
  }

  bool done() const override { return finished() == count_; }

  double progress() const override {
    double boards = finished();
    for (const GroupState& state : states_) {
      const double share = state.generation / (1.0 + wave_.generations + wave_.max_period);
      boards += (state.is_finished ? 1 : share) * wave_.boards / states_.size();
    }
    return done() ? 1 : std::min(1.0, boards / count_);
  }

  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.PutArray(result_.populations);
    checkpoint.PutArray(result_.periods);
    return absl::OkStatus();
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("Life batch checkpoint", kCheckpointVersion);
    BatchResult result{checkpoint.GetArray<std::vector<uint32_t>>(),
                       checkpoint.GetArray<std::vector<uint32_t>>()};
    if (checkpoint.status().ok()) result_ = std::move(result);
    return checkpoint.status();
  }

  BatchResult TakeResult() override { return std::move(result_); }

 private:
  size_t finished() const { return result_.populations.size(); }

  absl::Status PrepareMore() override {
    std::vector<Ghost> ghosts = GhostsOf(batch_.rule.grid, wave_);
    if (Gpu* gpu = device_.AsGpu()) {
      ASSIGN_OR_RETURN(stepper_, MakeGpuBatchStepper(*gpu, *rule_source_(), ghosts));
    } else {
      stepper_ = MakeCpuBatchStepper(*device_.AsCpu(), batch_.rule.transition, std::move(ghosts));
    }
    return absl::OkStatus();
  }

  absl::Status StartWave() {
    const size_t first = first_ + finished();
    wave_.boards = std::min(count_ - finished(), GROUP_BOARDS * GroupsPerWave(wave_, device_));
    wave_.first_seed = batch_.first_soup.seed + first;
    states_.resize(DivideRoundingUp(wave_.boards, GROUP_BOARDS));
    const size_t words = start_words(wave_);
    ASSIGN_OR_RETURN(
        HostBuffer rasters,
        HostBuffer::Allocate((wave_.are_soups ? 1 : wave_.boards * words) * sizeof(u64)));
    for (size_t i = 0; i < wave_.boards && !wave_.are_soups; ++i) {
      RETURN_IF_ERROR(CopyCells(batch_.boards[first + i], &rasters.As<u64>()[i * words]));
    }
    return stepper_->Start(wave_, rasters.As<u64>(), states_);
  }

  absl::Status CopyCells(const Board& board, u64* words) const {
    ASSIGN_OR_RETURN(const Raster raster, board.AsRaster());
    ASSIGN_OR_RETURN(const RasterView view, raster.OnHost());
    const Box grid = Centred(wave_.width, wave_.height);
    const i64 left = mpz_class(grid.left - raster.frame.left).get_si();
    const i64 top = mpz_class(grid.top - raster.frame.top).get_si();
    for (u32 plane = 0; plane < wave_.planes; ++plane) {
      for (i64 y = 0; y < wave_.height; ++y) {
        for (i64 x = 0; x < static_cast<i64>(row_words(wave_.width)); ++x) {
          *words++ = word_at(view, plane, left + 64 * x, top + y);
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status FinishWave() {
    RETURN_IF_ERROR(stepper_->Finish(states_));
    for (size_t i = 0; i < wave_.boards; ++i) {
      result_.populations.push_back(states_[i / GROUP_BOARDS].populations[i % GROUP_BOARDS]);
      result_.periods.push_back(states_[i / GROUP_BOARDS].periods[i % GROUP_BOARDS]);
    }
    states_.clear();
    return absl::OkStatus();
  }

  Device& device_;
  const Batch& batch_;
  const size_t first_;
  const size_t count_;
  SliceSizer& sizer_;
  const std::function<std::shared_ptr<const RuleSource>()> rule_source_;

  std::unique_ptr<BatchStepper> stepper_;
  Wave wave_;
  std::vector<GroupState> states_;  // Empty between waves.
  BatchResult result_;
};

}  // namespace

absl::Status Batch::Check() const {
  if (!rule.grid.is_finite() || rule.grid.x.size * rule.grid.y.size > kMaxCells) {
    return InvalidInput("rule",
                        absl::StrCat("a batch needs a grid of at most ", kMaxCells,
                                     " cells, as in B3/S23:T64,64; step others one by one"));
  }
  if (size() == 0 || size() > kMaxBoards) {
    return InvalidInput("request",
                        absl::StrCat("a batch has 1 to ", kMaxBoards, " boards, not ", size()));
  }
  for (size_t i = 0; i < boards.size(); ++i) {
    if (boards[i].rule != rule) {
      return InvalidInput("rule",
                          absl::StrCat("pattern ", i + 1, " has ", FormatRule(boards[i].rule),
                                       " and the first ", FormatRule(rule), "; name one for all"));
    }
    if (rule.transition.alternates() && BitOf(boards[i].generation, 0) == 1) {
      return InvalidInput("pattern", absl::StrCat("number ", i + 1,
                                                  " is at an odd generation, and "
                                                  "under B0 a batch starts from even ones"));
    }
  }
  return absl::OkStatus();
}

ResourceEstimate EstimateBatch(const Batch& batch, Device& device) {
  constexpr double kUsualLifetime = 10'000;
  const Wave wave = WaveOf(batch);
  const size_t groups = DivideRoundingUp(batch.size(), GROUP_BOARDS);
  const double generations = std::min(kUsualLifetime, 1.0 * batch.generations + batch.max_period);
  const double bytes = std::min(groups, GroupsPerWave(wave, device)) * GroupBytes(wave);
  return {.integer_operations = 100 * generations * groups * wave.planes * wave.plane_words,
          .width = static_cast<double>(groups),
          .launches = 10 + generations / 4,
          .host_bytes = wave.are_soups ? 0 : bytes / 2,
          .device_bytes = bytes,
          .checkpoint_bytes = 8.0 * batch.size()};
}

absl::StatusOr<std::unique_ptr<TaskFor<BatchResult>>> MakeBatchTask(
    Device& device, const Batch& batch, Part part, SliceSizer& sizer,
    std::function<std::shared_ptr<const RuleSource>()> rule_source) {
  RETURN_IF_ERROR(batch.Check());
  return std::make_unique<BatchTask>(device, batch, part, sizer, std::move(rule_source));
}

}  // namespace quern::life
