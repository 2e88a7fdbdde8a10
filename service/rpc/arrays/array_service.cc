#include "service/rpc/arrays/array_service.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/arrays/engine.h"
#include "quern/v1/arrays.grpc.pb.h"
#include "service/rpc/arrays/array_messages.h"

namespace quern::service {
namespace {

using arrays::Array;

// Both fit in the 4 MiB that clients accept by default.
constexpr size_t kMaxFetchedElements = 100'000;
constexpr size_t kMaxFetchedBytes = size_t{3} << 20;

class RunStepsComputation final : public Computation {
 public:
  using Request = v1::RunStepsRequest;
  using Response = v1::RunStepsResponse;

  explicit RunStepsComputation(Engines<arrays::Engine>& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources) {
    // In a fixed order, so that a job's checkpoints mean the same after a restart.
    std::set<std::string> names;
    for (const auto& [name, array] : request.inputs()) names.insert(name);
    for (const std::string& name : names) {
      absl::StatusOr<Array> array = ReadArray(request.inputs().at(name), resources);
      if (!array.ok()) return WithContext(array.status(), "in input " + Quote(name));
      RETURN_IF_ERROR(script_.AddInput(name, *std::move(array)));
    }
    for (const std::string& step : request.steps()) RETURN_IF_ERROR(script_.AddStep(step));
    if (request.steps().empty()) return InvalidInput("request", "it has no steps");

    is_packed_ = request.packed();
    for (const std::string& name : request.fetch()) outputs_[name].is_fetched = true;
    for (const std::string& name : request.keep()) outputs_[name].is_kept = true;
    if (outputs_.empty()) {
      for (const std::string& name : script_.last_names()) outputs_[name].is_fetched = true;
    }
    for (const auto& [name, output] : outputs_) RETURN_IF_ERROR(script_.AddResult(name));
    return absl::OkStatus();
  }

  Info info() const override { return {static_cast<double>(script_.steps().size()), "steps"}; }

  ResourceEstimate EstimateOn(const Device& device) const override {
    return engines_[device].Estimate(script_);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part /*part*/) override {
    return engines_[device].Run(script_);
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    results_ = TakeResult<std::vector<Array>>(task);
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& resources, Message& message) override {
    size_t fetched = 0;
    auto next = results_.begin();
    for (const auto& [name, output] : outputs_) {
      const Array& array = *next++;
      v1::Array& written = (*static_cast<Response&>(message).mutable_arrays())[name];
      written.set_element_type(kElementTypes[array.type]);
      written.set_length(array.length());
      if (output.is_kept) {
        ASSIGN_OR_RETURN(*written.mutable_handle(),
                         resources.Add(kArrays, std::make_shared<Array>(array)));
      }
      if (!output.is_fetched) continue;
      fetched += is_packed_ ? array.data->size() : array.length();
      if (fetched > (is_packed_ ? kMaxFetchedBytes : kMaxFetchedElements)) {
        return InvalidInput("request",
                            absl::StrCat(name, " has ", array.length(),
                                         " elements, too many to fetch; keep it and download it"));
      }
      RETURN_IF_ERROR(WriteElements(array, is_packed_, written));
    }
    return absl::OkStatus();
  }

 private:
  struct Output {
    bool is_fetched = false;
    bool is_kept = false;
  };

  Engines<arrays::Engine>& engines_;
  arrays::Script script_;
  std::map<std::string, Output> outputs_;
  bool is_packed_ = false;
  std::vector<Array> results_;  // In the order of `outputs_`.
};

class ArrayService final : public v1::ArrayService::Service {
 public:
  explicit ArrayService(Daemon daemon)
      : daemon_(daemon),
        engines_(daemon.runtime.device_pool(), daemon.runtime.device_pool().cpu()) {
    daemon.runtime.Register<RunStepsComputation>("arrays", engines_);
  }

  grpc::Status RunSteps(grpc::ServerContext* context, const v1::RunStepsRequest* request,
                        v1::RunStepsResponse* response) override {
    return Call::ServeComputation(daemon_, context, *request, *response);
  }

 private:
  Daemon daemon_;
  Engines<arrays::Engine> engines_;
};

}  // namespace

NamedService MakeArrayService(Daemon daemon) {
  return {v1::ArrayService::service_full_name(), std::make_unique<ArrayService>(daemon)};
}

}  // namespace quern::service
