// quern: the command-line client. Exits with 1 if a command fails and 2 if it is misused.

#include <iostream>

#include "absl/log/initialize.h"
#include "base/version.h"
#include "clients/cli/commands.h"

int main(int argc, char** argv) {
  namespace cli = quern::cli;
  CLI::App app("Likelihoods, Life, Collatz ranges and spreadsheet formulas on a GPU node", "quern");
  app.set_version_flag("--version", std::string(quern::kVersion));
  app.require_subcommand(1);
  app.fallthrough();

  cli::Invocation invocation;
  app.add_option("--server", invocation.server,
                 "HOST:PORT or unix:PATH; without one, a private daemon is started")
      ->envname("QUERN_SERVER");
  app.add_option("--device", invocation.device, "auto, cpu, cuda:N or opencl:N")
      ->capture_default_str();
  app.add_option("--timeout", invocation.timeout_seconds, "Give up after this many seconds")
      ->check(CLI::PositiveNumber);
  app.add_flag("--json", invocation.json, "Print the response as JSON");
  const std::vector commands = {cli::AddLikelihoodCommand(app), cli::AddLifeCommand(app),
                                cli::AddCollatzCommand(app), cli::AddFormulaCommand(app),
                                cli::AddDevicesCommand(app)};
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  absl::InitializeLog();
  absl::Status status;
  for (const cli::Command& command : commands) {
    if (command.parser->parsed()) status = command.run(invocation);
  }
  status.Update(cli::WriteOutput("-", ""));
  if (status.ok()) return 0;
  std::cerr << "quern: " << absl::StatusCodeToString(status.code()) << ": " << status.message()
            << "\n";
  return 1;
}
