#include <algorithm>

#include "kernels/likelihood/engine.h"
#include "kernels/likelihood/formats/trees.h"
#include "quern/v1/likelihood.grpc.pb.h"
#include "service/rpc/batch_stream.h"
#include "service/rpc/files.h"
#include "service/rpc/likelihood_response.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

using likelihood::Alignment;
using likelihood::Linkage;
using likelihood::Scheme;

constexpr Collection<Alignment> kAlignments{"alignments"};

absl::StatusOr<std::shared_ptr<const Alignment>> ReadAlignment(Resources& resources,
                                                               const v1::File& file) {
  ASSIGN_OR_RETURN(const FileContents contents,
                   OpenFile(resources, file, "alignment", "alignment"));
  return Alignment::Read(contents.bytes);
}

absl::StatusOr<likelihood::Matrices> ReadMatrices(Resources& resources,
                                                  const v1::ComputeLikelihoodRequest& request) {
  likelihood::Matrices matrices;
  for (const auto& [name, file] : request.matrices()) {
    ASSIGN_OR_RETURN(const FileContents contents, OpenFile(resources, file, "matrix", "matrix"));
    absl::StatusOr<likelihood::MatrixFile> matrix = likelihood::ReadMatrixFile(contents.bytes);
    if (!matrix.ok()) return WithContext(matrix.status(), absl::StrCat("in ", Quote(name)));
    matrices[name] = *std::move(matrix);
  }
  return matrices;
}

absl::StatusOr<std::shared_ptr<const Scheme>> ReadScheme(
    Resources& resources, const v1::ComputeLikelihoodRequest& request) {
  const v1::BranchLinkage linkage = request.branch_linkage();
  if (!v1::BranchLinkage_IsValid(linkage)) {
    return InvalidInput("request", "its branch_linkage is unknown");
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<const Alignment> alignment,
                   request.has_alignment_handle()
                       ? resources.Get(kAlignments, request.alignment_handle())
                       : ReadAlignment(resources, request.alignment()));
  Scheme::Options options{.model = request.model(),
                          .genetic_code = request.genetic_code(),
                          .refits_rates = request.branch_lengths() != v1::BRANCH_LENGTHS_FIXED};
  if (linkage == v1::BRANCH_LINKAGE_SHARED) options.linkage = Linkage::kShared;
  if (linkage == v1::BRANCH_LINKAGE_PROPORTIONAL) options.linkage = Linkage::kProportional;
  if (linkage == v1::BRANCH_LINKAGE_SEPARATE) options.linkage = Linkage::kSeparate;
  ASSIGN_OR_RETURN(options.matrices, ReadMatrices(resources, request));
  if (!request.has_partitions()) return Scheme::Create(alignment, options);
  ASSIGN_OR_RETURN(const FileContents partitions,
                   OpenFile(resources, request.partitions(), "partitions", "partitions"));
  options.partition_file = partitions.bytes;
  return Scheme::Create(alignment, options);
}

// Its parts are runs of results.
class ComputingLikelihoods final : public Computation {
 public:
  using Request = v1::ComputeLikelihoodRequest;
  using Response = v1::ComputeLikelihoodResponse;

  explicit ComputingLikelihoods(Engines<likelihood::Engine>& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources) {
    constexpr double kLengthToStartFrom = 0.1;
    const v1::BranchLengths lengths = request.branch_lengths();
    if (!v1::BranchLengths_IsValid(lengths)) {
      return InvalidInput("request", "its branch_lengths is unknown");
    }
    ASSIGN_OR_RETURN(request_.scheme, ReadScheme(resources, request));
    const Scheme& scheme = *request_.scheme;
    const bool lacks_values =
        scheme.has_starting_rates
            ? std::ranges::any_of(scheme.partitions, &likelihood::Partition::free_count)
            : scheme.has_free_parameters();
    request_.fits_lengths = lengths == v1::BRANCH_LENGTHS_UNSPECIFIED
                                ? lacks_values || scheme.linkage == Linkage::kSeparate
                                : lengths == v1::BRANCH_LENGTHS_FITTED;
    request_.details = {.sites = request.include_sites(),
                        .gradient = request.include_gradient(),
                        .ancestors = request.include_ancestors(),
                        .site_rates = request.include_site_rates()};
    ASSIGN_OR_RETURN(const FileContents trees,
                     OpenFile(resources, request.trees(), "tree", "trees"));
    warnings_ = scheme.warnings;
    ASSIGN_OR_RETURN(
        request_.trees,
        likelihood::ReadTrees(
            trees.bytes, scheme.alignment->taxa(),
            request_.fits_lengths ? std::optional(kLengthToStartFrom) : std::nullopt, &warnings_));
    results_.resize(request_.result_count());
    return request_.Check();
  }

  Outline outline() const override {
    return {static_cast<double>(results_.size()), "trees", results_.size()};
  }

  Demand DemandOn(const Device& device) const override {
    return engines_[device].Estimate(request_);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part part) override {
    const auto tree_of = [&](Part first) {
      return std::make_move_iterator(request_.trees.begin()) +
             FirstResult(first) * static_cast<ptrdiff_t>(request_.trees_per_result());
    };
    return engines_[device].Compute({request_.scheme,
                                     {tree_of(part), tree_of({part.index + 1, part.count})},
                                     request_.fits_lengths,
                                     request_.details});
  }

  absl::Status Collect(Task& task, Part part) override {
    auto results = TakeResult<std::vector<likelihood::Result>>(task);
    std::ranges::move(results, results_.begin() + FirstResult(part));
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& /*resources*/, Message& message) override {
    auto& response = static_cast<Response&>(message);
    Report(request_, results_, response);
    response.mutable_warnings()->Assign(warnings_.begin(), warnings_.end());
    return absl::OkStatus();
  }

 private:
  ptrdiff_t FirstResult(Part part) const { return results_.size() * part.index / part.count; }

  Engines<likelihood::Engine>& engines_;
  likelihood::Request request_;
  std::vector<likelihood::Result> results_;
  std::vector<std::string> warnings_;
};

class LikelihoodService final : public v1::LikelihoodService::Service {
 public:
  explicit LikelihoodService(Daemon daemon) : daemon_(daemon), engines_(daemon.runtime.fleet()) {
    daemon.runtime.Register<ComputingLikelihoods>("likelihood", engines_);
  }

  grpc::Status CreateAlignment(grpc::ServerContext* context,
                               const v1::CreateAlignmentRequest* request,
                               v1::CreateAlignmentResponse* response) override {
    return Call::Serve(daemon_, context, "LikelihoodService/CreateAlignment", [&](Call& call) {
      return call.OnHost([&]() -> absl::Status {
        ASSIGN_OR_RETURN(const auto alignment, ReadAlignment(call, request->alignment()));
        Summarise(*alignment, *response->mutable_alignment());
        const std::vector<std::string>& warnings = alignment->assumptions().warnings;
        response->mutable_warnings()->Assign(warnings.begin(), warnings.end());
        ASSIGN_OR_RETURN(*response->mutable_handle(), call.Add(kAlignments, alignment));
        return absl::OkStatus();
      });
    });
  }

  grpc::Status ComputeLikelihood(grpc::ServerContext* context,
                                 const v1::ComputeLikelihoodRequest* request,
                                 v1::ComputeLikelihoodResponse* response) override {
    return Call::ServeWorkload(daemon_, context, "LikelihoodService/ComputeLikelihood", *request,
                               *response);
  }

  grpc::Status StreamLikelihoods(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::StreamLikelihoodsResponse, v1::StreamLikelihoodsRequest>* stream)
      override {
    return Call::Serve(daemon_, context, "LikelihoodService/StreamLikelihoods",
                       [&](Call& call) { return BatchStream(call, *stream).Serve(); });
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
