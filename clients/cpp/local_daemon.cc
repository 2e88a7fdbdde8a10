#include "clients/cpp/local_daemon.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "absl/strings/match.h"

namespace quern::client {
namespace {

namespace fs = std::filesystem;

fs::path FindDaemon() {
  std::error_code ignored;
  const fs::path sibling = fs::read_symlink("/proc/self/exe", ignored).replace_filename("quernd");
  return fs::exists(sibling, ignored) ? sibling : "quernd";
}

bool WaitUntilListening(int output) {
  std::string said;
  for (char c = 0; c != '\n' || !absl::StrContains(said, "listening on"); said += c) {
    if (TEMP_FAILURE_RETRY(read(output, &c, 1)) != 1) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<std::unique_ptr<LocalDaemon>> LocalDaemon::Start(const Options& options) {
  std::unique_ptr<LocalDaemon> daemon(new LocalDaemon);
  // Not under TMPDIR, which may be longer than a socket's path can be.
  std::string folder = "/tmp/quern-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    return absl::ErrnoToStatus(errno, "cannot make a folder in /tmp");
  }
  daemon->folder_ = folder;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return absl::ErrnoToStatus(errno, "cannot make a socket");
  }
  daemon->control_socket_ = ends[0];

  std::vector<std::string> words = {options.program.empty() ? FindDaemon() : options.program,
                                    "--listen=" + daemon->address(),
                                    "--metrics-listen=off",
                                    "--log-level=error",
                                    "--shutdown-grace-seconds=0",
                                    "--memory-share=1",
                                    "--stop-on-stdin-close"};
  words.insert(words.end(), options.flags.begin(), options.flags.end());
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  // Settings that are meant for a shared daemon, such as its state folder, are not for this one.
  std::vector<char*> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    if (!absl::StartsWith(*each, "QUERND_")) variables.push_back(*each);
  }
  variables.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const int error = posix_spawnp(&daemon->process_, arguments[0], &actions, nullptr,
                                 arguments.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) return absl::ErrnoToStatus(error, "cannot start " + words[0]);
  if (!WaitUntilListening(daemon->control_socket_)) {
    return absl::UnavailableError(words[0] + " ended before it was ready");
  }
  return daemon;
}

LocalDaemon::~LocalDaemon() {
  if (control_socket_ >= 0) close(control_socket_);
  if (process_ > 0) TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
  RemoveSocket();
}

void LocalDaemon::RemoveSocket() {
  std::error_code ignored;
  fs::remove_all(std::exchange(folder_, {}), ignored);
}

}  // namespace quern::client
