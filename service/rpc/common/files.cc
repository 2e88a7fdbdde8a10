#include "service/rpc/common/files.h"

#include <algorithm>

#include "base/gzip.h"
#include "base/memory_budget.h"

namespace quern::service {
namespace {

// A decoded copy, and numbers or tree nodes that are larger than their text.
constexpr double kParsingBytesPerByte = 6;

// A gzip file does not reliably say how much it holds, so a first pass counts and keeps nothing.
absl::Status Decompress(std::string_view subject, FileContents& contents) {
  size_t size = 0;
  RETURN_IF_ERROR(Gunzip(subject, contents.bytes, [&](std::string_view piece) {
    size += piece.size();
    if (size <= kMaxFileBytes) return HostMemory().CheckFits(kParsingBytesPerByte * size);
    return InvalidInput(subject,
                        absl::StrCat("it expands to more than ", FormatBytes(kMaxFileBytes)));
  }));
  ASSIGN_OR_RETURN(HostBuffer plain, HostBuffer::Allocate(size));
  const std::span<char> bytes = plain.As<char>();
  auto next = bytes.begin();
  RETURN_IF_ERROR(Gunzip(subject, contents.bytes, [&](std::string_view piece) {
    next = std::ranges::copy(piece, next).out;
    return absl::OkStatus();
  }));
  contents.bytes = {bytes.data(), bytes.size()};
  contents.storage = std::make_shared<ResidentData>(std::move(plain));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<FileContents> OpenBytes(Resources& resources, const v1::File& file,
                                       std::string_view field) {
  FileContents contents{file.has_text() ? file.text() : file.data()};
  if (file.has_handle()) {
    ASSIGN_OR_RETURN(contents.storage, resources.Get(kFiles, file.handle()));
    ASSIGN_OR_RETURN(const std::span<const char> bytes, contents.storage->OnHost<char>());
    contents.bytes = {bytes.data(), bytes.size()};
  } else if (!file.has_text() && !file.has_data()) {
    return InvalidInput("request", absl::StrCat("it has no ", field));
  }
  return contents;
}

absl::StatusOr<FileContents> OpenFile(Resources& resources, const v1::File& file,
                                      std::string_view subject, std::string_view field) {
  ASSIGN_OR_RETURN(FileContents contents, OpenBytes(resources, file, field));
  if (IsGzip(contents.bytes)) RETURN_IF_ERROR(Decompress(subject, contents));
  ASSIGN_OR_RETURN(contents.parsing_memory,
                   HostMemory().Reserve(kParsingBytesPerByte * contents.bytes.size()));
  return contents;
}

absl::Status ReturnData(Resources& resources, std::string data, v1::File& file) {
  constexpr size_t kMaxInlineBytes = size_t{1} << 20;
  if (data.size() <= kMaxInlineBytes) {
    file.set_data(std::move(data));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(HostBuffer bytes, HostBuffer::CopyOf(data));
  ASSIGN_OR_RETURN(*file.mutable_handle(),
                   resources.Add(kFiles, std::make_shared<ResidentData>(std::move(bytes))));
  return absl::OkStatus();
}

absl::Status ReturnText(Resources& resources, std::string text, v1::File& file) {
  RETURN_IF_ERROR(ReturnData(resources, std::move(text), file));
  if (file.has_data()) file.set_text(std::exchange(*file.mutable_data(), {}));
  return absl::OkStatus();
}

}  // namespace quern::service
