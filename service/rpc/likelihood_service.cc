#include "kernels/likelihood/engine.h"
#include "kernels/likelihood/formats/newick.h"
#include "kernels/likelihood/model/model_string.h"
#include "quern/v1/likelihood.grpc.pb.h"
#include "service/rpc/files.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

using likelihood::Alignment;

constexpr Collection<Alignment> kAlignments{"alignments"};

absl::StatusOr<std::shared_ptr<const Alignment>> ReadAlignment(Call& call, const v1::File& file) {
  ASSIGN_OR_RETURN(const FileContents contents, OpenFile(call.handles(), file, "alignment"));
  return Alignment::Read(contents.bytes);
}

void Summarise(const Alignment& alignment, v1::AlignmentSummary& summary) {
  summary.set_taxon_count(alignment.taxa.size());
  summary.set_site_count(alignment.site_count());
  summary.set_pattern_count(alignment.pattern_count);
}

class LikelihoodService final : public v1::LikelihoodService::Service {
 public:
  explicit LikelihoodService(Daemon daemon) : daemon_(daemon), engines_(daemon.runtime) {}

  grpc::Status CreateAlignment(grpc::ServerContext* context,
                               const v1::CreateAlignmentRequest* request,
                               v1::CreateAlignmentResponse* response) override {
    return Call::Serve(
        daemon_, context, "LikelihoodService/CreateAlignment", [&](Call& call) -> absl::Status {
          ASSIGN_OR_RETURN(const auto alignment, ReadAlignment(call, request->alignment()));
          Summarise(*alignment, *response->mutable_alignment());
          ASSIGN_OR_RETURN(*response->mutable_handle(), call.handles().Add(kAlignments, alignment));
          return absl::OkStatus();
        });
  }

  grpc::Status ComputeLikelihood(grpc::ServerContext* context,
                                 const v1::ComputeLikelihoodRequest* request,
                                 v1::ComputeLikelihoodResponse* response) override {
    return Call::Serve(daemon_, context, "LikelihoodService/ComputeLikelihood",
                       [&](Call& call) { return Compute(call, *request, *response); });
  }

 private:
  absl::Status Compute(Call& call, const v1::ComputeLikelihoodRequest& request,
                       v1::ComputeLikelihoodResponse& response) {
    ASSIGN_OR_RETURN(const Device* device, call.runtime().Select(request.device()));
    likelihood::Request work{.include_sites = request.include_sites()};
    ASSIGN_OR_RETURN(work.alignment,
                     request.has_alignment_handle()
                         ? call.handles().Get(kAlignments, request.alignment_handle())
                         : ReadAlignment(call, request.alignment()));
    ASSIGN_OR_RETURN(
        work.model, likelihood::ParseModel(request.model(), work.alignment->empirical_frequencies));
    ASSIGN_OR_RETURN(const FileContents trees, OpenFile(call.handles(), request.trees(), "trees"));
    ASSIGN_OR_RETURN(work.trees, likelihood::ReadNewick(trees.bytes, work.alignment->taxa));
    Summarise(*work.alignment, *response.mutable_alignment());
    response.mutable_state_frequencies()->Assign(work.model.frequencies.begin(),
                                                 work.model.frequencies.end());

    ASSIGN_OR_RETURN(const std::vector<likelihood::TreeLikelihood> results,
                     call.Run(*device, engines_[device].Compute(std::move(work)),
                              *response.mutable_execution()));
    for (const likelihood::TreeLikelihood& result : results) {
      v1::TreeLikelihood& tree = *response.add_results();
      tree.set_log_likelihood(result.total);
      tree.mutable_site_log_likelihoods()->Assign(result.sites.begin(), result.sites.end());
    }
    return absl::OkStatus();
  }

  Daemon daemon_;
  Engines<likelihood::Engine> engines_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLikelihoodService(Daemon daemon) {
  return std::make_unique<LikelihoodService>(daemon);
}

}  // namespace quern::service
