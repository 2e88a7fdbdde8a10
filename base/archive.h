// The binary encoding of checkpoints and stored data: numbers as they lie in memory, and arrays
// after their length.
//
// Data passes through in chunks, so saving a huge board needs no second copy of it. A reader or
// writer remembers its first failure, so callers check once, at the end.

#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace quern {

static_assert(std::endian::native == std::endian::little);

template <typename T>
concept Archivable = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, __uint128_t>;

class ArchiveWriter {
 public:
  static constexpr size_t kChunkBytes = size_t{1} << 20;

  using Sink = absl::FunctionRef<absl::Status(std::string_view chunk)>;

  explicit ArchiveWriter(Sink sink) : sink_(sink) {}

  // Every kind of record starts with the version of its layout.
  void PutVersion(uint32_t version) { Put(version); }

  template <Archivable... Numbers>
  void Put(Numbers... numbers) {
    (PutBytes(std::as_bytes(std::span(&numbers, 1))), ...);
  }

  template <std::ranges::contiguous_range Range>
    requires Archivable<std::ranges::range_value_t<Range>>
  void PutArray(const Range& values) {
    const auto bytes = std::as_bytes(std::span(values));
    Put(uint64_t{bytes.size()});
    PutBytes(bytes);
  }

  absl::Status Finish();

 private:
  void PutBytes(std::span<const std::byte> bytes);

  Sink sink_;
  std::string chunk_;
  absl::Status status_;
};

// After a failure, everything reads as 0 or empty.
class ArchiveReader {
 public:
  // Returns the next chunk, or an empty one at the end.
  using Source = absl::FunctionRef<absl::StatusOr<std::string>()>;

  explicit ArchiveReader(Source source) : source_(source) {}

  // Fails unless the record's version is from 1 to `newest`.
  uint32_t GetVersion(std::string_view record, uint32_t newest);

  template <Archivable... Numbers>
  void Get(Numbers&... numbers) {
    (GetBytes(std::as_writable_bytes(std::span(&numbers, 1))), ...);
  }

  template <Archivable Number>
  Number Get() {
    Number number{};
    Get(number);
    return number;
  }

  template <typename Container = std::string>
  Container GetArray() {
    Container values(Get<uint64_t>() / sizeof(typename Container::value_type), {});
    GetBytes(std::as_writable_bytes(std::span(values)));
    return values;
  }

  // For an array whose size in bytes has been read as a uint64_t.
  void GetBytes(std::span<std::byte> bytes);

  const absl::Status& status() const { return status_; }

 private:
  Source source_;
  std::string chunk_;
  size_t position_ = 0;
  absl::Status status_;
};

}  // namespace quern
