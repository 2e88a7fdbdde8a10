#include "service/runtime.h"

#include "base/errors.h"

namespace quern::service {

Runtime::Runtime(std::unique_ptr<Fleet> fleet, const Options& options)
    : fleet_(std::move(fleet)),
      handles_(options.handles),
      calls_(options.max_calls, "calls at once"),
      queued_bytes_(options.max_queued_bytes, "bytes of requests"),
      allows_shared_memory_(options.allows_shared_memory) {}

absl::StatusOr<Runtime::Order> Runtime::TakeOrder(const Message& request) const {
  if (request.GetDescriptor() == v1::Work::descriptor()) {
    const google::protobuf::Reflection& reflection = *v1::Work::GetReflection();
    const auto* field =
        reflection.GetOneofFieldDescriptor(request, v1::Work::descriptor()->oneof_decl(0));
    if (field == nullptr) return InvalidInput("request", "its work is empty or of an unknown kind");
    return TakeOrder(reflection.GetMessage(request, field));
  }
  ASSIGN_OR_RETURN(Wishes wishes, Wishes::Of(request));
  return Order{workloads_.at(request.GetDescriptor()), request, std::move(wishes)};
}

absl::StatusOr<std::unique_ptr<Run>> Runtime::Admit(const Order& order, Work& work,
                                                    const Placement& placement,
                                                    Run::Options options) {
  options.count_work = [this, workload = order.workload.name, unit = work.outline().unit](
                           const Device& device, double units) {
    metrics_.CountWork(workload, unit, device.info().id, units);
  };
  return Run::Admit(*fleet_, work, placement, std::move(options));
}

}  // namespace quern::service
