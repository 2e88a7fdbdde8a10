#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "quern/v1/jobs.pb.h"
#include "service/handle_store.h"
#include "service/metrics.h"
#include "service/scheduler/run.h"
#include "service/workload.h"

namespace quern::service {

// What calls and jobs share. Thread-safe once the workloads are registered.
class Runtime {
 public:
  struct Options {
    size_t max_calls = 512;
    size_t max_queued_bytes = size_t{1} << 30;
    HandleStore::Options handles;
    bool allows_shared_memory = false;
  };

  // A request and the workload that takes it.
  struct Order {
    const Workload& workload;
    const Message& request;
    Wishes wishes;
  };

  Runtime(std::unique_ptr<Fleet> fleet, const Options& options);

  Fleet& fleet() const { return *fleet_; }
  HandleStore& handles() { return handles_; }
  Metrics& metrics() { return metrics_; }
  Quota& calls() { return calls_; }
  Quota& queued_bytes() { return queued_bytes_; }
  bool allows_shared_memory() const { return allows_shared_memory_; }

  template <typename Reader, typename Engines>
  void Register(std::string_view name, Engines& engines) {
    workloads_.emplace(Reader::Request::descriptor(), Workload::Of<Reader>(name, engines));
  }

  // The request is that of a registered workload, or a v1::Work that holds one.
  absl::StatusOr<Order> TakeOrder(const Message& request) const;

  // As Run::Admit, with the work counted in the metrics.
  absl::StatusOr<std::unique_ptr<Run>> Admit(const Order& order, Work& work,
                                             const Placement& placement, Run::Options options);

  // The daemon stops in two steps: it turns unready and takes no new calls, then ends those it has.
  void StartDraining() { is_draining_ = true; }
  void StopCalls() { calls_must_stop_ = true; }
  bool is_draining() const { return is_draining_; }
  bool calls_must_stop() const { return calls_must_stop_; }

 private:
  const std::unique_ptr<Fleet> fleet_;  // First, so that it outlives the buffers behind handles.
  HandleStore handles_;
  Metrics metrics_;
  Quota calls_;
  Quota queued_bytes_;
  const bool allows_shared_memory_;
  std::map<const google::protobuf::Descriptor*, Workload> workloads_;
  std::atomic<bool> is_draining_ = false;
  std::atomic<bool> calls_must_stop_ = false;
};

// One workload's engine for each device.
template <typename Engine>
class Engines {
 public:
  template <typename... Arguments>
  explicit Engines(const Fleet& fleet, Arguments&... arguments) : host_(fleet.cpu()) {
    for (const Station& station : fleet.stations()) {
      engines_.try_emplace(&station.device, station.device, arguments...);
    }
  }

  Engine& operator[](const Device& device) { return engines_.at(&device); }

  const std::map<const Device*, Engine>& all() const { return engines_; }
  Cpu& host() const { return host_; }

 private:
  Cpu& host_;
  std::map<const Device*, Engine> engines_;
};

}  // namespace quern::service
