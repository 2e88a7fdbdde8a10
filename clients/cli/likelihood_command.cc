#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"

namespace quern::cli {
namespace {

struct Arguments {
  std::string alignment;
  std::string trees;
  std::string model;
  bool sites = false;
};

void PrintSites(const v1::ComputeLikelihoodResponse& response) {
  absl::PrintF("\nsite");
  for (int tree = 1; tree <= response.results_size(); ++tree) absl::PrintF("\ttree %d", tree);
  for (int site = 0; site < response.alignment().site_count(); ++site) {
    absl::PrintF("\n%d", site + 1);
    for (const v1::TreeLikelihood& tree : response.results()) {
      absl::PrintF("\t%.6f", tree.site_log_likelihoods(site));
    }
  }
  absl::PrintF("\n");
}

absl::Status Compute(const Invocation& invocation, const Arguments& arguments) {
  v1::Work work;
  v1::ComputeLikelihoodRequest& request = invocation.Address(work.mutable_compute_likelihood());
  request.set_model(arguments.model);
  request.set_include_sites(arguments.sites);
  ASSIGN_OR_RETURN(*request.mutable_alignment()->mutable_data(), ReadFile(arguments.alignment));
  ASSIGN_OR_RETURN(*request.mutable_trees()->mutable_data(), ReadFile(arguments.trees));
  return invocation.Perform(std::move(work));
}

}  // namespace

absl::Status Print(const v1::ComputeLikelihoodResponse& response) {
  const v1::AlignmentSummary& alignment = response.alignment();
  PrintField("alignment", absl::StrFormat("%d taxa, %d sites, %d patterns", alignment.taxon_count(),
                                          alignment.site_count(), alignment.pattern_count()));
  for (int tree = 0; tree < response.results_size(); ++tree) {
    PrintField(absl::StrCat("tree ", tree + 1),
               absl::StrFormat("lnL %.6f", response.results(tree).log_likelihood()));
  }
  PrintExecution(response.execution());
  if (!response.results(0).site_log_likelihoods().empty()) PrintSites(response);
  return absl::OkStatus();
}

Command AddLikelihoodCommand(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* parser =
      app.add_subcommand("likelihood", "Compute the likelihood of trees for a DNA alignment");
  parser->add_option("ALIGNMENT", arguments->alignment, "A FASTA, PHYLIP or NEXUS file")
      ->required();
  parser->add_option("TREES", arguments->trees, "A Newick or NEXUS file of trees")->required();
  parser
      ->add_option("-m,--model", arguments->model,
                   "As IQ-TREE spells it, such as 'HKY{4}+F+G4{0.5}'")
      ->required();
  parser->add_flag("--sites", arguments->sites, "Also print the log-likelihood of each site");
  return {parser,
          [arguments](const Invocation& invocation) { return Compute(invocation, *arguments); }};
}

}  // namespace quern::cli
