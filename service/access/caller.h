// Who made a call, and what they may do.

#pragma once

#include <string>
#include <string_view>

namespace quern::service {

struct Caller {
  // A token's or a certificate's name, or "uid:N" for a user of this host. Empty for a caller whom
  // the daemon cannot identify and serves all the same.
  std::string identity;
  bool is_admin = false;
  bool owns_unowned_jobs = false;
  bool may_use_high_priority = false;

  bool Owns(std::string_view job_owner) const {
    return job_owner.empty() ? owns_unowned_jobs : job_owner == identity;
  }
};

// No token or certificate may have a name that starts with this.
inline constexpr std::string_view kLocalUserPrefix = "uid:";

}  // namespace quern::service
