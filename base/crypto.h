// Hashes and unguessable names, from OpenSSL.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace quern {

inline constexpr size_t kSha256Bytes = 32;

// The digest's raw bytes.
std::string Sha256(std::string_view data);

// 128 bits that nobody can guess, in hexadecimal.
std::string RandomName();

}  // namespace quern
