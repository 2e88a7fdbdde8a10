#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"

namespace quern::cli {
namespace {

struct Arguments {
  std::string start;
  std::string end;
  std::string sieve = "descent";
  int32_t step_limit = 0;
};

absl::Status Verify(const Invocation& invocation, const Arguments& arguments) {
  v1::Work work;
  v1::VerifyRequest& request = invocation.Address(work.mutable_verify());
  request.set_start(arguments.start);
  request.set_end(arguments.end);
  request.set_sieve(arguments.sieve == "full" ? v1::SIEVE_FULL : v1::SIEVE_DESCENT);
  request.set_step_limit(arguments.step_limit);
  return invocation.Perform(std::move(work));
}

}  // namespace

absl::Status Print(const v1::VerifyResponse& response) {
  PrintField("range", absl::StrCat("[", response.start(), ", ", response.end(), "), sieve ",
                                   response.sieve() == v1::SIEVE_FULL ? "full" : "descent"));
  PrintField("verdict",
             response.undecided().empty()
                 ? "all reach 1, if all smaller numbers do"
                 : absl::StrCat(response.undecided_size(), " undecided at the step limit"));
  PrintField("glide peak",
             absl::StrCat(response.glide_peak().value(), " from ", response.glide_peak().n()));
  for (const std::string& n : response.undecided()) PrintField("undecided", n);
  PrintExecution(response.execution());
  return absl::OkStatus();
}

Command AddCollatzCommand(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* parser =
      app.add_subcommand("collatz", "The 3n+1 problem")
          ->require_subcommand(1)
          ->add_subcommand("verify", "Show that every number of a range leads to a smaller one");
  parser->add_option("START", arguments->start, "The first number, such as 1, 1e9 or 2^71")
      ->required();
  parser->add_option("END", arguments->end, "One past the last, such as 2^71+2^40")->required();
  parser
      ->add_option("--sieve", arguments->sieve,
                   "full is faster, but keeps only all-time path records")
      ->check(CLI::IsMember({"descent", "full"}))
      ->capture_default_str();
  parser->add_option("--step-limit", arguments->step_limit,
                     "List the numbers that need more steps (100000)");
  return {parser,
          [arguments](const Invocation& invocation) { return Verify(invocation, *arguments); }};
}

}  // namespace quern::cli
