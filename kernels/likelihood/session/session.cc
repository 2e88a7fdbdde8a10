#include "kernels/likelihood/session/session.h"

#include <limits>

#include "base/errors.h"

namespace quern::likelihood::session {

class Session::Runner final : public TaskFor<Answers> {
 public:
  explicit Runner(Session& session)
      : session_(session),
        compiled_(session.planner_.Finish()),
        numbers_(compiled_.script.answer_count) {}

  absl::Status RunSlice() override {
    if (!std::exchange(has_begun_, true)) {
      RETURN_IF_ERROR(session_.machine_->Begin(compiled_.script, numbers_));
    }
    return session_.sizer_.Run([&](double budget) { return RunWithin(budget); });
  }

  bool done() const override { return has_begun_ && launch_ == compiled_.script.launches.size(); }

  double progress() const override {
    return done() ? 1 : launch_ / (compiled_.script.launches.size() + 1.0);
  }

  absl::Status Save(ArchiveWriter& /*checkpoint*/) const override { return NotAJob(); }
  absl::Status Restore(ArchiveReader& /*checkpoint*/) override { return NotAJob(); }

  Answers TakeResult() override {
    Answers answers;
    for (const auto& read : compiled_.readers) answers.push_back(read(numbers_));
    return answers;
  }

 private:
  static absl::Status NotAJob() {
    return absl::FailedPreconditionError("a session ends with its connection");
  }

  absl::Status PrepareMore() override { return session_.machine_->Compile(); }

  absl::StatusOr<double> RunWithin(double budget) {
    // Keeps a slice of many tiny launches short as well.
    constexpr double kMostLaunches = 500;
    Machine& machine = *session_.machine_;
    double spent = 0;
    while (!done() && spent < budget) {
      const Launch& launch = compiled_.script.launches[launch_];
      const size_t count = PiecesWithin(budget, launch.item_cost, launch.items - item_);
      RETURN_IF_ERROR(machine.Start(launch, item_, count));
      spent += std::max(count * launch.item_cost, budget / kMostLaunches);
      item_ = (item_ + count) % launch.items;
      launch_ += item_ == 0;
    }
    RETURN_IF_ERROR(done() ? machine.End() : machine.Wait());
    return spent;
  }

  Session& session_;
  const CompiledCommands compiled_;
  std::vector<double> numbers_;
  bool has_begun_ = false;
  size_t launch_ = 0;
  size_t item_ = 0;
};

ResourceEstimate Session::Estimate(const Shape& shape, const Device& device) {
  // Programs keep two buffers for each node, and a move changes a few of them.
  constexpr double kShareUpdated = 0.1;
  // Enough that the cost of starting on a device does not count.
  constexpr double kMoves = 1000;
  const MemoryMap map(shape, device.info());
  const double vectors = 2.0 * shape.categories + shape.states;
  return {.double_operations =
              kMoves * kShareUpdated * shape.partials_buffers * map.groups * CostOfStep(map.sizes),
          .launches = kMoves * 5,

          .host_bytes = (vectors * shape.eigensystems + 2.0 * shape.patterns + shape.matrices +
                         10.0 * shape.partials_buffers) *
                        sizeof(double),
          .device_bytes = map.bytes()};
}

absl::StatusOr<std::unique_ptr<Session>> Session::Open(const Shape& shape, Device& device) {
  RETURN_IF_ERROR(shape.Check());
  const MemoryMap map(shape, device.info());
  const double limit = std::min<double>(
      device.info().max_buffer_bytes, start_of(std::numeric_limits<Line>::max()) * sizeof(double));
  if (map.bytes() > limit)
    return OutOfMemory("one buffer of " + device.info().id, map.bytes(), limit);
  return std::unique_ptr<Session>(new Session(shape, device));
}

Session::Session(const Shape& shape, Device& device)
    : shape_(shape),
      map_(shape, device.info()),
      machine_(device.AsGpu() ? MakeGpuMachine(*device.AsGpu(), map_)
                              : MakeCpuMachine(*device.AsCpu(), map_)),
      sizer_(device.info().compute_units * (device.info().is_accelerator ? 2e8 : 2e7)) {}

std::unique_ptr<TaskFor<Answers>> Session::Run() { return std::make_unique<Runner>(*this); }

}  // namespace quern::likelihood::session
