// The settings of quernd. docs/operations.md describes each.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace quern::service {

struct Flags {
  // From the command line, or else QUERND_ variables, or else the file that --config names. If the
  // program should end, such as after --help, returns its exit status.
  std::optional<int> Parse(int argc, char** argv);

  std::vector<std::string> listen = {"127.0.0.1:7440"};
  std::string metrics_listen = "127.0.0.1:7441";
  std::filesystem::path state_dir;
  std::string log_level = "info";
  double shutdown_grace_seconds = 10;
  bool stop_on_stdin_close = false;
  bool salvage = false;

  std::string token_file;
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  bool allow_unauthenticated = false;
  std::set<std::string> admins;
  std::set<std::string> high_priority_users = {"*"};
  bool shared_memory = false;

  std::set<std::string> backends = {"cpu", "cuda", "opencl"};
  size_t cpu_threads = 0;

  size_t max_calls = 512;
  size_t queue_capacity = 64;
  size_t max_queued_bytes = size_t{1} << 30;
  size_t max_host_memory = 0;
  size_t max_device_memory = 0;
  double memory_share = 0.75;
  double handle_idle_seconds = 3600;

  size_t running_jobs = 4;
  size_t max_jobs = 10'000;
  uint64_t max_store_bytes = uint64_t{64} << 30;
  double job_retention_seconds = 30 * 86'400;
  double checkpoint_seconds = 10;
  double max_job_seconds = 0;
};

}  // namespace quern::service
