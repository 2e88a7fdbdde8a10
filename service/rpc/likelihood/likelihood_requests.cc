#include <algorithm>

#include "kernels/likelihood/formats/trees.h"
#include "service/rpc/common/files.h"
#include "service/rpc/likelihood/likelihood_messages.h"

namespace quern::service {
namespace {

using likelihood::Alignment;
using likelihood::Linkage;
using likelihood::Scheme;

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

}  // namespace

absl::StatusOr<std::shared_ptr<const Alignment>> ReadAlignment(Resources& resources,
                                                               const v1::File& file) {
  ASSIGN_OR_RETURN(const FileContents contents,
                   OpenFile(resources, file, "alignment", "alignment"));
  return Alignment::Read(contents.bytes);
}

absl::StatusOr<likelihood::Request> ReadRequest(const v1::ComputeLikelihoodRequest& request,
                                                Resources& resources,
                                                std::vector<std::string>& warnings) {
  constexpr double kLengthToStartFrom = 0.1;
  const v1::BranchLengths lengths = request.branch_lengths();
  if (!v1::BranchLengths_IsValid(lengths)) {
    return InvalidInput("request", "its branch_lengths is unknown");
  }
  likelihood::Request parsed;
  ASSIGN_OR_RETURN(parsed.scheme, ReadScheme(resources, request));
  const Scheme& scheme = *parsed.scheme;
  const bool lacks_values =
      scheme.has_starting_rates
          ? std::ranges::any_of(scheme.partitions, &likelihood::Partition::free_count)
          : scheme.has_free_parameters();
  parsed.fits_lengths = lengths == v1::BRANCH_LENGTHS_UNSPECIFIED
                            ? lacks_values || scheme.linkage == Linkage::kSeparate
                            : lengths == v1::BRANCH_LENGTHS_FITTED;
  parsed.details = {.sites = request.include_sites(),
                    .gradient = request.include_gradient(),
                    .ancestors = request.include_ancestors(),
                    .site_rates = request.include_site_rates()};
  ASSIGN_OR_RETURN(const FileContents trees, OpenFile(resources, request.trees(), "tree", "trees"));
  warnings = scheme.warnings;
  ASSIGN_OR_RETURN(
      parsed.trees,
      likelihood::ReadTrees(trees.bytes, scheme.alignment->taxa(),
                            parsed.fits_lengths ? std::optional(kLengthToStartFrom) : std::nullopt,
                            &warnings));
  return parsed;
}

}  // namespace quern::service
