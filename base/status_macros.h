// RETURN_IF_ERROR and ASSIGN_OR_RETURN, which pass a failed status on to the caller.

#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                                     \
  do {                                                                  \
    if (absl::Status quern_status = (expression); !quern_status.ok()) { \
      return quern_status;                                              \
    }                                                                   \
  } while (false)

#define QUERN_JOIN_EXPANDED(a, b) a##b
#define QUERN_JOIN(a, b) QUERN_JOIN_EXPANDED(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define QUERN_ASSIGN_OR_RETURN(result, target, ...)    \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSIGN_OR_RETURN(target, ...) \
  QUERN_ASSIGN_OR_RETURN(QUERN_JOIN(quern_result_, __LINE__), target, __VA_ARGS__)
