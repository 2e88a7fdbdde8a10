#include "kernels/likelihood/engine.h"
#include "kernels/likelihood/formats/trees.h"
#include "kernels/likelihood/model/model_string.h"
#include "quern/v1/likelihood.grpc.pb.h"
#include "service/rpc/files.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

using likelihood::Alignment;

constexpr Collection<Alignment> kAlignments{"alignments"};

absl::StatusOr<std::shared_ptr<const Alignment>> ReadAlignment(Resources& resources,
                                                               const v1::File& file) {
  ASSIGN_OR_RETURN(const FileContents contents,
                   OpenFile(resources, file, "alignment", "alignment"));
  return Alignment::Read(contents.bytes);
}

void Summarise(const Alignment& alignment, v1::AlignmentSummary& summary) {
  summary.set_taxon_count(alignment.taxa.size());
  summary.set_site_count(alignment.site_count());
  summary.set_pattern_count(alignment.pattern_count);
}

// Its parts are runs of trees.
class ComputingLikelihoods final : public Computation {
 public:
  using Request = v1::ComputeLikelihoodRequest;
  using Response = v1::ComputeLikelihoodResponse;

  explicit ComputingLikelihoods(Engines<likelihood::Engine>& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources) {
    request_.include_sites = request.include_sites();
    ASSIGN_OR_RETURN(request_.alignment,
                     request.has_alignment_handle()
                         ? resources.Get(kAlignments, request.alignment_handle())
                         : ReadAlignment(resources, request.alignment()));
    ASSIGN_OR_RETURN(
        request_.model,
        likelihood::ParseModel(request.model(), request_.alignment->empirical_frequencies));
    ASSIGN_OR_RETURN(const FileContents trees,
                     OpenFile(resources, request.trees(), "tree", "trees"));
    ASSIGN_OR_RETURN(request_.trees, likelihood::ReadTrees(trees.bytes, request_.alignment->taxa));
    results_.resize(request_.trees.size());
    return request_.CheckLimits();
  }

  Outline outline() const override {
    return {static_cast<double>(results_.size()), "trees", results_.size()};
  }

  Demand DemandOn(const Device& device) const override {
    return engines_[device].Estimate(request_);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part part) override {
    const auto trees = std::make_move_iterator(request_.trees.begin());
    return engines_[device].Compute(
        {request_.alignment,
         request_.model,
         {trees + FirstTree(part), trees + FirstTree({part.index + 1, part.count})},
         request_.include_sites});
  }

  absl::Status Collect(Task& task, Part part) override {
    auto results = TakeResult<std::vector<likelihood::TreeLikelihood>>(task);
    std::ranges::move(results, results_.begin() + FirstTree(part));
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& /*resources*/, Message& message) override {
    auto& response = static_cast<Response&>(message);
    Summarise(*request_.alignment, *response.mutable_alignment());
    const auto& frequencies = request_.model.frequencies;
    response.mutable_state_frequencies()->Assign(frequencies.begin(), frequencies.end());
    for (const likelihood::TreeLikelihood& result : results_) {
      v1::TreeLikelihood& tree = *response.add_results();
      tree.set_log_likelihood(result.total);
      tree.mutable_site_log_likelihoods()->Assign(result.sites.begin(), result.sites.end());
    }
    return absl::OkStatus();
  }

 private:
  ptrdiff_t FirstTree(Part part) const { return results_.size() * part.index / part.count; }

  Engines<likelihood::Engine>& engines_;
  likelihood::Request request_;
  std::vector<likelihood::TreeLikelihood> results_;
};

class LikelihoodService final : public v1::LikelihoodService::Service {
 public:
  explicit LikelihoodService(Daemon daemon) : daemon_(daemon), engines_(daemon.runtime.fleet()) {
    daemon.runtime.Register<ComputingLikelihoods>("likelihood", engines_);
  }

  grpc::Status CreateAlignment(grpc::ServerContext* context,
                               const v1::CreateAlignmentRequest* request,
                               v1::CreateAlignmentResponse* response) override {
    return Call::Serve(
        daemon_, context, "LikelihoodService/CreateAlignment", request,
        [&](Call& call) -> absl::Status {
          ASSIGN_OR_RETURN(const auto alignment, ReadAlignment(call, request->alignment()));
          Summarise(*alignment, *response->mutable_alignment());
          ASSIGN_OR_RETURN(*response->mutable_handle(), call.Add(kAlignments, alignment));
          return absl::OkStatus();
        });
  }

  grpc::Status ComputeLikelihood(grpc::ServerContext* context,
                                 const v1::ComputeLikelihoodRequest* request,
                                 v1::ComputeLikelihoodResponse* response) override {
    return Call::ServeWorkload(daemon_, context, "LikelihoodService/ComputeLikelihood", *request,
                               *response);
  }

 private:
  Daemon daemon_;
  Engines<likelihood::Engine> engines_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLikelihoodService(Daemon daemon) {
  return std::make_unique<LikelihoodService>(daemon);
}

}  // namespace quern::service
