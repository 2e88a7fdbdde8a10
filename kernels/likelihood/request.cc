#include "kernels/likelihood/request.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "base/errors.h"

namespace quern::likelihood {
namespace {

bool HaveSameShape(const Tree& a, const Tree& b) {
  return std::ranges::equal(a.nodes, b.nodes, [](const Tree::Node& x, const Tree::Node& y) {
    return x.child_count == y.child_count && x.taxon == y.taxon;
  });
}

}  // namespace

double Request::value_count() const {
  double states = 0;
  for (const Partition& partition : scheme->partitions) {
    states += static_cast<double>(partition.group->site_count()) * partition.model->states();
  }
  double nodes = 0;
  for (const Tree& tree : trees)
    nodes += static_cast<double>(tree.nodes.size()) / trees_per_result();
  const double results = result_count();
  const double inner_nodes = nodes - results * scheme->alignment->taxa().size();
  const double partitions = scheme->partitions.size();
  return results * scheme->site_count() * (details.sites + details.site_rates) +
         details.gradient * nodes * partitions + details.ancestors * inner_nodes * states +
         (partitions > 1 ? results * partitions : 0);
}

absl::Status Request::Check() const {
  const size_t group = trees_per_result();
  if (trees.size() % group != 0) {
    return InvalidInput("tree",
                        absl::StrFormat("separate branch lengths that are not fitted take a "
                                        "tree for each of the %d partitions, and there are %d",
                                        group, trees.size()));
  }
  for (size_t i = 0; details.ancestors && i < trees.size(); ++i) {
    if (HaveSameShape(trees[i], trees[i / group * group])) continue;
    return InvalidInput("tree",
                        absl::StrFormat("trees %d and %d differ in more than their lengths, "
                                        "so they have no ancestors in common",
                                        i / group * group + 1, i + 1));
  }
  if (value_count() <= kMaxValues) return absl::OkStatus();
  return InvalidInput("request",
                      absl::StrFormat("it asks for %.0f values, and one call returns %d; "
                                      "send fewer trees or columns",
                                      value_count(), kMaxValues));
}

bool Request::Matches(const Result& result) const {
  const auto matches = [&](const Partition& partition, const PartitionResult& part) {
    const size_t sites = partition.group->site_count();
    return part.coordinates.size() == partition.free_count &&
           part.sites.size() == details.sites * sites &&
           part.site_rates.size() == details.site_rates * sites &&
           part.ancestors.size() % (sites * partition.model->states()) == 0;
  };
  return (result.evaluation_count > 0) == fits_anything() &&
         std::ranges::equal(scheme->partitions, result.partitions, matches);
}

void Result::Save(ArchiveWriter& archive) const {
  archive.Put(log_likelihood, evaluation_count, converged, uint64_t{partitions.size()});
  archive.PutArray(impossible_columns);
  for (const PartitionResult& part : partitions) {
    archive.Put(part.log_likelihood, part.rate);
    archive.PutArray(part.tree);
    for (const auto* values :
         {&part.coordinates, &part.gradient, &part.sites, &part.site_rates, &part.ancestors}) {
      archive.PutArray(*values);
    }
  }
}

Result Result::Load(ArchiveReader& archive) {
  Result result;
  archive.Get(result.log_likelihood, result.evaluation_count, result.converged);
  result.partitions.resize(archive.Get<uint64_t>());
  result.impossible_columns = archive.GetArray<std::vector<uint32_t>>();
  for (PartitionResult& part : result.partitions) {
    archive.Get(part.log_likelihood, part.rate);
    part.tree = archive.GetArray();
    for (auto* values :
         {&part.coordinates, &part.gradient, &part.sites, &part.site_rates, &part.ancestors}) {
      *values = archive.GetArray<std::vector<double>>();
    }
  }
  return result;
}

}  // namespace quern::likelihood
