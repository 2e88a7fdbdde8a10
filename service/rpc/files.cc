#include "service/rpc/files.h"

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern::service {

absl::StatusOr<FileContents> OpenFile(HandleStore& handles, const v1::File& file,
                                      std::string_view field) {
  if (file.has_text()) return FileContents{file.text()};
  if (file.has_data()) return FileContents{file.data()};
  if (!file.has_handle()) return InvalidInput("request", absl::StrCat("it has no ", field));
  ASSIGN_OR_RETURN(std::shared_ptr<const HostBuffer> upload, handles.Get(kFiles, file.handle()));
  const std::span<const char> bytes = upload->As<char>();
  return FileContents{{bytes.data(), bytes.size()}, std::move(upload)};
}

absl::Status ReturnText(HandleStore& handles, std::string text, v1::File& file) {
  constexpr size_t kMaxInlineBytes = size_t{1} << 20;
  if (text.size() <= kMaxInlineBytes) {
    file.set_text(std::move(text));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(HostBuffer bytes, HostBuffer::CopyOf(text));
  ASSIGN_OR_RETURN(*file.mutable_handle(),
                   handles.Add(kFiles, std::make_shared<HostBuffer>(std::move(bytes))));
  return absl::OkStatus();
}

}  // namespace quern::service
