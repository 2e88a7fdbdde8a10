// The kinds of resident data, such as alignments and boards: how their handles are named, and how a
// job stores them.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/archive.h"
#include "base/crypto.h"

namespace quern::service {

using AnyData = std::shared_ptr<const void>;

// A kind with its C++ type erased. Its handles start with its name.
struct AnyCollection {
  std::string_view name;
  absl::Status (*save)(const void* data, ArchiveWriter& archive);
  absl::StatusOr<AnyData> (*load)(ArchiveReader& archive);

  bool Has(std::string_view handle) const { return handle.substr(0, handle.find('/')) == name; }
  std::string NewHandle() const { return absl::StrCat(name, "/", RandomName()); }
};

// T has `Save(ArchiveWriter&) const`, and a static `Load(ArchiveReader&)` that gives a T or a
// shared pointer to one. Each name goes with one type.
template <typename T>
struct Collection : AnyCollection {
  constexpr explicit Collection(std::string_view name) : AnyCollection{name, Save, Load} {}

 private:
  static absl::Status Save(const void* data, ArchiveWriter& archive) {
    return static_cast<const T*>(data)->Save(archive);
  }

  static absl::StatusOr<AnyData> Load(ArchiveReader& archive) {
    auto loaded = T::Load(archive);
    if (!loaded.ok()) return loaded.status();
    if constexpr (std::is_same_v<decltype(loaded), absl::StatusOr<T>>) {
      return std::make_shared<const T>(*std::move(loaded));
    } else {
      return *std::move(loaded);
    }
  }
};

}  // namespace quern::service
