// `quern likelihood`: builds the request from its files and options.

#include <filesystem>
#include <map>

#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"

namespace quern::cli {
namespace {

struct LikelihoodArguments {
  std::string alignment;
  std::string trees;
  std::string model;
  std::string partitions;
  std::vector<std::string> matrices;
  v1::BranchLinkage linkage = v1::BRANCH_LINKAGE_UNSPECIFIED;
  v1::BranchLengths branch_lengths = v1::BRANCH_LENGTHS_UNSPECIFIED;
  int genetic_code = 0;
  bool sites = false;
  bool site_rates = false;
  bool gradient = false;
  bool ancestors = false;
};

// As in IQ-TREE, a model may name a matrix by its path. A bare word is never taken for one, so that
// a stray file called LG changes nothing.
std::vector<std::string> MatrixPaths(const LikelihoodArguments& arguments) {
  std::vector<std::string> paths = arguments.matrices;
  for (const std::string_view word : absl::StrSplit(arguments.model, absl::ByAnyChar("+*{},: "))) {
    std::error_code ignored;
    if (word.find_first_of("./") != std::string_view::npos &&
        std::filesystem::is_regular_file(word, ignored)) {
      paths.emplace_back(word);
    }
  }
  return paths;
}

absl::Status Compute(const Invocation& invocation, const LikelihoodArguments& arguments) {
  v1::Work work;
  v1::ComputeLikelihoodRequest& request =
      invocation.SetDeviceAndPriority(work.mutable_compute_likelihood());
  request.set_model(arguments.model);
  request.set_branch_linkage(arguments.linkage);
  request.set_branch_lengths(arguments.branch_lengths);
  request.set_genetic_code(arguments.genetic_code);
  request.set_include_sites(arguments.sites);
  request.set_include_site_rates(arguments.site_rates);
  request.set_include_gradient(arguments.gradient);
  request.set_include_ancestors(arguments.ancestors);
  ASSIGN_OR_RETURN(*request.mutable_alignment()->mutable_data(), ReadFile(arguments.alignment));
  ASSIGN_OR_RETURN(*request.mutable_trees()->mutable_data(), ReadFile(arguments.trees));
  if (!arguments.partitions.empty()) {
    ASSIGN_OR_RETURN(*request.mutable_partitions()->mutable_data(), ReadFile(arguments.partitions));
  }
  for (const std::string& given : MatrixPaths(arguments)) {
    const std::pair<std::string, std::string> named =
        absl::StrSplit(given, absl::MaxSplits('=', 1));
    ASSIGN_OR_RETURN(*(*request.mutable_matrices())[named.first].mutable_data(),
                     ReadFile(named.second.empty() ? given : named.second));
  }
  return invocation.RunWork(std::move(work));
}

template <typename Choice>
void AddChoice(CLI::App& parser, const std::string& name, Choice& choice,
               const std::map<std::string, Choice>& choices, const std::string& description) {
  parser
      .add_option_function<std::string>(
          name, [&choice, choices](const std::string& word) { choice = choices.at(word); },
          description)
      ->check(CLI::IsMember(choices));
}

}  // namespace

Command AddLikelihoodCommand(CLI::App& app) {
  RegisterReport<v1::ComputeLikelihoodResponse>(Print);
  const auto arguments = std::make_shared<LikelihoodArguments>();
  CLI::App* parser =
      app.add_subcommand("likelihood", "Compute the likelihood of trees, and fit what is free");
  parser
      ->add_option("ALIGNMENT", arguments->alignment,
                   "A FASTA, PHYLIP, NEXUS, Clustal or Stockholm file")
      ->required();
  parser->add_option("TREES", arguments->trees, "A Newick, NEXUS or PAML file of trees")
      ->required();
  parser->add_option("-m,--model", arguments->model,
                     "As IQ-TREE or RAxML-NG spells it, such as 'HKY{4}+F+G4{0.5}' or 'GTR+G'");
  parser->add_option("-p,--partitions", arguments->partitions, "A NEXUS or RAxML partition file");
  AddChoice(*parser, "--linkage", arguments->linkage,
            {{"shared", v1::BRANCH_LINKAGE_SHARED},
             {"proportional", v1::BRANCH_LINKAGE_PROPORTIONAL},
             {"separate", v1::BRANCH_LINKAGE_SEPARATE}},
            "How the partitions' branch lengths relate; shared unless they have rates");
  AddChoice(*parser, "--branch-lengths", arguments->branch_lengths,
            {{"fixed", v1::BRANCH_LENGTHS_FIXED}, {"fitted", v1::BRANCH_LENGTHS_FITTED}},
            "By default, fitted if anything else is");
  parser->add_option("--genetic-code", arguments->genetic_code, "The number of NCBI's table");
  parser
      ->add_option("--matrix", arguments->matrices, "NAME=FILE: a rate matrix that models may name")
      ->allow_extra_args(false);
  parser->add_flag("--sites", arguments->sites, "Also print the log-likelihood of each site");
  parser->add_flag("--site-rates", arguments->site_rates, "Also print each site's posterior rate");
  parser->add_flag("--gradient", arguments->gradient, "Also print the derivative by each branch");
  parser->add_flag("--ancestors", arguments->ancestors, "Also print the inner nodes' sequences");
  return {parser,
          [arguments](const Invocation& invocation) { return Compute(invocation, *arguments); }};
}

}  // namespace quern::cli
