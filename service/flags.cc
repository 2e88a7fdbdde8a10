#include "service/flags.h"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/version.h"

namespace quern::service {
namespace {

std::string VariableFor(const std::string& flag) {
  return "QUERND_" + absl::AsciiStrToUpper(absl::StrReplaceAll(flag, {{"-", "_"}}));
}

bool IsSet(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  return value != nullptr && *value != '\0';
}

// CLI11 would let the file override the environment.
class ConfigBelowEnvironment final : public CLI::ConfigBase {
 public:
  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    if (input.peek() == 0xEF) input.ignore(3);  // A byte-order mark.
    std::vector<CLI::ConfigItem> items = ConfigBase::from_config(input);
    for (CLI::ConfigItem& item : items) absl::StrReplaceAll({{"_", "-"}}, &item.name);
    std::erase_if(items, [](const CLI::ConfigItem& item) { return IsSet(VariableFor(item.name)); });
    return items;
  }
};

void DefineServing(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Serving");
  app.add_option("--listen", flags.listen,
                 "HOST:PORT or unix:PATH for gRPC, or several; port 0 picks a free one")
      ->delimiter(',');
  app.add_option("--metrics-listen", flags.metrics_listen, "HOST:PORT for /metrics, or off");
  app.add_option("--state-dir", flags.state_dir,
                 "Folder for jobs and compiled programs; without it, jobs are refused");
  app.add_option("--backends", flags.backends, "Where to look for devices; the CPU always serves")
      ->delimiter(',')
      ->check(CLI::IsMember(flags.backends));
  app.add_option("--cpu-threads", flags.cpu_threads, "0 for every processor")
      ->check(CLI::Range(0, 4096));
  app.add_option("--log-level", flags.log_level)
      ->check(CLI::IsMember({"info", "warning", "error"}));
  app.add_option("--shutdown-grace-seconds", flags.shutdown_grace_seconds,
                 "How long running calls may go on after SIGTERM or SIGINT")
      ->check(CLI::Range(0.0, 86'400.0));
  app.add_flag("--stop-on-stdin-close", flags.stop_on_stdin_close,
               "For a daemon that must not outlive the program that started it");
}

void DefineAccess(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Access");
  app.add_option("--token-file", flags.token_file, "Lines of NAME TOKEN; SIGHUP reads it again");
  CLI::Option* certificate =
      app.add_option("--tls-cert", flags.tls_cert, "Certificate chain, in PEM");
  certificate->needs(app.add_option("--tls-key", flags.tls_key, "Its key")->needs(certificate));
  app.add_option("--tls-client-ca", flags.tls_client_ca,
                 "Require client certificates from these authorities")
      ->needs(certificate);
  app.add_flag("--allow-unauthenticated", flags.allow_unauthenticated,
               "Listen beyond loopback with neither tokens nor client certificates");
  app.add_option("--admins", flags.admins,
                 "Identities that may list and cancel anyone's jobs and see everyone's usage")
      ->delimiter(',');
  app.add_option("--high-priority-users", flags.high_priority_users,
                 "Identities that may use high priority, besides administrators; * for everyone")
      ->delimiter(',');
  app.add_flag("--shared-memory", flags.shared_memory,
               "Let clients on this host move arrays through POSIX shared memory");
}

void DefineLimits(CLI::App& app, Flags& flags) {
  const CLI::Validator size =
      CLI::AsSizeValue(/*kb_is_1000=*/true).description("SIZE, such as 8GiB");
  app.option_defaults()->group("Limits");
  app.add_option("--max-calls", flags.max_calls, "Calls and streams at once")
      ->check(CLI::Range(1, 10'000));
  app.add_option("--queue-capacity", flags.queue_capacity,
                 "Calls that may run on or wait for each device")
      ->check(CLI::Range(1, 1000));
  app.add_option("--max-queued-bytes", flags.max_queued_bytes, "Size of all requests in progress")
      ->transform(size)
      ->check(CLI::PositiveNumber);
  app.add_option("--max-host-memory", flags.max_host_memory,
                 "For data and work; 0 for three quarters of the machine's")
      ->transform(size);
  app.add_option("--max-device-memory", flags.max_device_memory, "On each GPU; 0 for all of it")
      ->transform(size);
  app.add_option("--memory-share", flags.memory_share,
                 "The part of the host's and of each GPU's memory limit that one identity may hold")
      ->check(CLI::Range(0.01, 1.0));
  app.add_option("--handle-idle-seconds", flags.handle_idle_seconds,
                 "How long unused resident data stays")
      ->check(CLI::PositiveNumber);

  app.option_defaults()->group("Jobs");
  app.add_option("--running-jobs", flags.running_jobs,
                 "Jobs that run at once for one identity, priority and device")
      ->check(CLI::Range(1, 100));
  app.add_option("--max-jobs", flags.max_jobs, "Unfinished jobs of one identity")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--max-store-bytes", flags.max_store_bytes,
                 "Size of the job store, of which each identity has a share")
      ->transform(size);
  app.add_option("--job-retention-seconds", flags.job_retention_seconds,
                 "How long a job stays once it is done")
      ->check(CLI::PositiveNumber);
  app.add_option("--checkpoint-seconds", flags.checkpoint_seconds,
                 "Time between a job's checkpoints")
      ->check(CLI::PositiveNumber);
  app.add_option("--max-job-seconds", flags.max_job_seconds,
                 "How long a job may run before it fails; 0 for no limit")
      ->check(CLI::NonNegativeNumber);
}

}  // namespace

std::optional<int> Flags::Parse(int argc, char** argv) {
  CLI::App app("Quern's daemon: likelihoods, Life, Collatz ranges and formulas over gRPC",
               "quernd");
  app.set_version_flag("--version", std::string(kVersion));
  app.config_formatter(std::make_shared<ConfigBelowEnvironment>());
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.set_config("--config", "", "A TOML file of these flags");
  app.option_defaults()->always_capture_default();
  DefineServing(app, *this);
  DefineAccess(app, *this);
  DefineLimits(app, *this);
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option == app.get_version_ptr()) continue;
    option->envname(VariableFor(option->get_single_name()));
  }
  // A command, so neither a variable nor the file can turn every start into one.
  app.add_flag("--salvage", salvage, "Rebuild a damaged job store from what is readable, and exit")
      ->configurable(false)
      ->needs("--state-dir");
  try {
    app.parse(argc, argv);
    // CLI11 passes over a variable that fails its check.
    for (const CLI::Option* option : app.get_options()) {
      if (option->empty() && IsSet(option->get_envname())) {
        throw CLI::ValidationError(option->get_envname(), "not a value for " + option->get_name());
      }
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return std::nullopt;
}

}  // namespace quern::service
