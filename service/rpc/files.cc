#include "service/rpc/files.h"

namespace quern::service {

absl::StatusOr<FileContents> OpenFile(Resources& resources, const v1::File& file,
                                      std::string_view field) {
  // A decoded copy, and numbers or tree nodes that are larger than their text.
  constexpr double kParsingBytesPerByte = 6;
  FileContents contents{file.has_text() ? file.text() : file.data()};
  if (file.has_handle()) {
    ASSIGN_OR_RETURN(contents.upload, resources.Get(kFiles, file.handle()));
    ASSIGN_OR_RETURN(const std::span<const char> bytes, contents.upload->OnHost<char>());
    contents.bytes = {bytes.data(), bytes.size()};
  } else if (!file.has_text() && !file.has_data()) {
    return InvalidInput("request", absl::StrCat("it has no ", field));
  }
  ASSIGN_OR_RETURN(contents.parsing_memory,
                   resources.host_memory().Reserve(kParsingBytesPerByte * contents.bytes.size()));
  return contents;
}

absl::Status ReturnText(Resources& resources, std::string text, v1::File& file) {
  constexpr size_t kMaxInlineBytes = size_t{1} << 20;
  if (text.size() <= kMaxInlineBytes) {
    file.set_text(std::move(text));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(HostBuffer bytes, HostBuffer::CopyOf(text));
  ASSIGN_OR_RETURN(*file.mutable_handle(),
                   resources.Add(kFiles, std::make_shared<ResidentData>(std::move(bytes))));
  return absl::OkStatus();
}

}  // namespace quern::service
