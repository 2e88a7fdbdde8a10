#pragma once

#include "clients/cli/commands.h"

namespace quern::cli {

// `quern usage`: who the caller is and what they use, or for an administrator what everyone does.
Command AddUsageCommand(CLI::App& app);

}  // namespace quern::cli
