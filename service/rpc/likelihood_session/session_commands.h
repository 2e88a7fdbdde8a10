// Converts between the messages of likelihood_session.proto and the session engine's types.

#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/session/commands.h"
#include "kernels/likelihood/session/shape.h"
#include "quern/v1/likelihood_session.pb.h"

namespace quern::service {

likelihood::session::Shape ReadShape(const v1::SessionSetup& setup);

// The result borrows from the message.
absl::StatusOr<likelihood::session::Command> ReadCommand(const v1::SessionCommand& command);

// For the response's `command_count` commands.
void WriteAnswers(const v1::RunSessionRequest& request, const likelihood::session::Answers& answers,
                  v1::RunSessionResponse& response);

}  // namespace quern::service
