#include <algorithm>

#include "kernels/collatz/engine.h"
#include "quern/v1/collatz.grpc.pb.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

using collatz::ToBig;

class Verifying final : public Computation {
 public:
  using Request = v1::VerifyRequest;
  using Response = v1::VerifyResponse;

  explicit Verifying(Engines<collatz::Engine>& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& /*resources*/) {
    if (!v1::Sieve_IsValid(request.sieve())) return InvalidInput("request", "its sieve is unknown");
    if (request.sieve() == v1::SIEVE_FULL) request_.sieve = collatz::Sieve::kFull;
    if (request.step_limit() != 0) request_.step_limit = request.step_limit();
    ASSIGN_OR_RETURN(request_.range, collatz::ParseRange(request.start(), request.end()));
    return absl::OkStatus();
  }

  Outline outline() const override {
    const double numbers = request_.range.size();
    return {numbers, "numbers", static_cast<size_t>(std::min(numbers, 1e9)), /*is_exact=*/true};
  }

  Demand DemandOn(const Device& device) const override {
    return engines_[device].Estimate(request_);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part part) override {
    return engines_[device].Verify(request_, part);
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    return result_.Merge(TakeResult<collatz::Verification>(task), request_);
  }

  absl::Status Respond(Resources& /*resources*/, Message& message) override {
    auto& response = static_cast<Response&>(message);
    response.set_start(ToBig(request_.range.first).get_str());
    response.set_end(mpz_class(ToBig(request_.range.last) + 1).get_str());
    response.set_sieve(request_.sieve == collatz::Sieve::kFull ? v1::SIEVE_FULL
                                                               : v1::SIEVE_DESCENT);
    response.mutable_glide_peak()->set_n(ToBig(result_.glide_peak.n).get_str());
    response.mutable_glide_peak()->set_value(result_.glide_peak.value.get_str());
    for (const collatz::u128 n : result_.undecided) response.add_undecided(ToBig(n).get_str());
    return absl::OkStatus();
  }

 private:
  Engines<collatz::Engine>& engines_;
  collatz::VerifyRequest request_;
  collatz::Verification result_;
};

class CollatzService final : public v1::CollatzService::Service {
 public:
  explicit CollatzService(Daemon daemon) : daemon_(daemon), engines_(daemon.runtime.fleet()) {
    daemon.runtime.Register<Verifying>("collatz", engines_);
  }

  grpc::Status Verify(grpc::ServerContext* context, const v1::VerifyRequest* request,
                      v1::VerifyResponse* response) override {
    return Call::ServeWorkload(daemon_, context, "CollatzService/Verify", *request, *response);
  }

 private:
  Daemon daemon_;
  Engines<collatz::Engine> engines_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeCollatzService(Daemon daemon) {
  return std::make_unique<CollatzService>(daemon);
}

}  // namespace quern::service
