#include "base/errors.h"
#include "kernels/collatz/engine.h"
#include "quern/v1/collatz.grpc.pb.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

class CollatzService final : public v1::CollatzService::Service {
 public:
  explicit CollatzService(Daemon daemon) : daemon_(daemon), engines_(daemon.runtime) {}

  grpc::Status Verify(grpc::ServerContext* context, const v1::VerifyRequest* request,
                      v1::VerifyResponse* response) override {
    return Call::Serve(daemon_, context, "CollatzService/Verify",
                       [&](Call& call) { return Verify(call, *request, *response); });
  }

 private:
  absl::Status Verify(Call& call, const v1::VerifyRequest& request, v1::VerifyResponse& response) {
    ASSIGN_OR_RETURN(const Device* device, call.runtime().Select(request.device()));
    if (!v1::Sieve_IsValid(request.sieve())) return InvalidInput("request", "its sieve is unknown");
    const bool is_full = request.sieve() == v1::SIEVE_FULL;
    collatz::VerifyRequest work{.sieve =
                                    is_full ? collatz::Sieve::kFull : collatz::Sieve::kDescent};
    ASSIGN_OR_RETURN(work.range, collatz::ParseRange(request.start(), request.end()));
    if (request.step_limit() != 0) work.step_limit = request.step_limit();

    ASSIGN_OR_RETURN(
        const collatz::Verification result,
        call.Run(*device, engines_[device].Verify(work), *response.mutable_execution()));
    response.set_sieve(is_full ? v1::SIEVE_FULL : v1::SIEVE_DESCENT);
    response.mutable_glide_peak()->set_n(collatz::ToBig(result.glide_peak.n).get_str());
    response.mutable_glide_peak()->set_value(result.glide_peak.value.get_str());
    for (const collatz::u128 n : result.undecided) {
      response.add_undecided(collatz::ToBig(n).get_str());
    }
    return absl::OkStatus();
  }

  Daemon daemon_;
  Engines<collatz::Engine> engines_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeCollatzService(Daemon daemon) {
  return std::make_unique<CollatzService>(daemon);
}

}  // namespace quern::service
