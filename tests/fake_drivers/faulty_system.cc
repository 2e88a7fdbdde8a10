// Preloaded into the daemon, it stands in front of the C library and gives the faults that the file
// QUERN_FAULT_FILE lists. The file is read at each call, so a test can change it:
//
//   disk       Every write at an offset fails with EIO.
//   nfs        Every folder seems to be on NFS.
//   sock_diag  There are no netlink sockets, as in gVisor.
//   proc_net   /proc/net cannot be read.
//   peercred   SO_PEERCRED names the process that asks, as in some versions of gVisor.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

bool Has(std::string_view fault) {
  std::array<char, 100> faults{};
  const int earlier_error = errno;
  const int file = open(std::getenv("QUERN_FAULT_FILE"), O_RDONLY | O_CLOEXEC);
  const bool has = read(file, faults.data(), faults.size() - 1) > 0 &&
                   std::string_view(faults.data()).find(fault) != std::string_view::npos;
  close(file);
  errno = earlier_error;
  return has;
}

template <typename Function>
Function* Real(Function& /*fake*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  if (Has("disk")) return errno = EIO, -1;
  return Real(pwrite64, __func__)(file, bytes, size, offset);
}

int statfs(const char* path, struct statfs* result) noexcept {
  const int status = Real(statfs, __func__)(path, result);
  if (Has("nfs")) result->f_type = 0x6969;
  return status;
}

int socket(int family, int type, int protocol) noexcept {
  if (family == AF_NETLINK && Has("sock_diag")) return errno = EPROTONOSUPPORT, -1;
  return Real(socket, __func__)(family, type, protocol);
}

FILE* fopen(const char* path, const char* mode) {
  if (std::string_view(path).starts_with("/proc/net") && Has("proc_net")) {
    return errno = ENOENT, nullptr;
  }
  return Real(fopen, __func__)(path, mode);
}

int getsockopt(int file, int level, int name, void* value, socklen_t* size) noexcept {
  if (level != SOL_SOCKET || name != SO_PEERCRED || !Has("peercred")) {
    return Real(getsockopt, __func__)(file, level, name, value, size);
  }
  *static_cast<ucred*>(value) = {getpid(), geteuid(), getegid()};
  return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
