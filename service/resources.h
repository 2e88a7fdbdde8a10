// How a handler gets the data behind a handle, and makes new handles.

#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "service/collection.h"

namespace quern::service {

// A call's handles are in memory and a job's are in the job store. The handler need not know which
// it serves.
class Resources {
 public:
  virtual ~Resources() = default;

  template <typename T>
  absl::StatusOr<std::shared_ptr<const T>> Get(const Collection<T>& collection,
                                               const std::string& handle) {
    if (!collection.Has(handle)) {
      return InvalidInput(
          "handle", absl::StrCat(Quote(handle), " does not start with \"", collection.name, "/\""));
    }
    ASSIGN_OR_RETURN(const AnyData data, Find(collection, handle));
    return std::static_pointer_cast<const T>(data);
  }

  // Returns the new handle, which only lasts if the call or job succeeds.
  template <typename T>
  absl::StatusOr<std::string> Add(const Collection<T>& collection,
                                  std::shared_ptr<const std::type_identity_t<T>> data) {
    std::string handle = collection.NewHandle();
    RETURN_IF_ERROR(Keep(collection, handle, std::move(data)));
    return handle;
  }

 private:
  virtual absl::StatusOr<AnyData> Find(const AnyCollection& collection,
                                       const std::string& handle) = 0;
  virtual absl::Status Keep(const AnyCollection& collection, const std::string& handle,
                            AnyData data) = 0;
};

}  // namespace quern::service
