#pragma once

#include <span>
#include <string>
#include <vector>

#include "clients/beagle/api.h"

namespace quern::beagle {

// NOLINTNEXTLINE(google-runtime-int): the interface's own type.
using Flags = long;

// The daemon's devices, as BEAGLE's resources.
class Resources {
 public:
  // Takes a serialised ListDevicesResponse.
  explicit Resources(const std::string& devices);
  Resources(const Resources&) = delete;
  Resources& operator=(const Resources&) = delete;

  BeagleResourceList* list() { return &list_; }

  // Those that meet the need, of the ones that the program has listed, or else that the user has
  // named in QUERN_DEVICE. Throws Failure if there are none.
  std::vector<int> Suitable(std::span<const int> listed, Flags required) const;

  // A request's `device`, from which the daemon is to choose.
  std::string Choose(std::span<const int> listed, Flags preferred, Flags required) const;

  BeagleInstanceDetails Describe(const std::string& device, Flags preferred, Flags required) const;

 private:
  struct Device {
    std::string id, name, description, implementation;
    Flags flags;
    bool is_automatic;  // Whether "auto" would consider it.
  };

  std::vector<Device> devices_;
  std::vector<BeagleResource> resources_;
  BeagleResourceList list_{};
};

}  // namespace quern::beagle
