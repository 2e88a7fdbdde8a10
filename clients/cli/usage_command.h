// `quern usage`: who the caller is and what they use, or for an administrator what everyone does.

#pragma once

#include "clients/cli/commands.h"

namespace quern::cli {

Command AddUsageCommand(CLI::App& app);

}  // namespace quern::cli
