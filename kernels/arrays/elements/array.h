#pragma once

// An immutable array of numbers that may live on the host or on a device.

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "backends/resident_data.h"
#include "kernels/arrays/elements/element.h"
#include "kernels/formula/table/table.h"

namespace quern::arrays {

// So that counts and indices fit in 32 bits with room to spare.
inline constexpr uint64_t kMaxLength = uint64_t{1} << 31;

inline constexpr std::array<std::string_view, 6> kTypeNames = {"i32", "u32", "f32",
                                                               "i64", "u64", "f64"};

inline size_t SizeOf(int type) { return is_wide(type) ? 8 : 4; }

// An element in decimal. Floats may also be "nan" and "inf", and integers such as "2^40".
absl::StatusOr<u64> ParseElement(int type, std::string_view text);
std::string FormatElement(int type, u64 bits);

// An array as a column that formulas can read.
struct ArrayAsCells {
  formula::Column column;
  std::optional<uint64_t> first_infinity;
};

// Elements of one type, which never change. Copies share them.
struct Array {
  // Facts about the elements that took a pass over them to find, kept for later calls.
  struct CachedFacts {
    std::atomic<bool> is_sorted = false;
    std::mutex mutex;
    std::optional<ArrayAsCells> as_cells ABSL_GUARDED_BY(mutex);
  };

  // Present if the doubles came from a formula, where a NaN encodes a blank, text or an error.
  struct Cells {
    formula::Content content;
    std::shared_ptr<const formula::TextPool> texts;
  };

  static Array OnHost(int type, HostBuffer elements);
  static Array FromColumn(const formula::Column& column);

  static absl::StatusOr<Array> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;

  uint64_t length() const { return data->size() / SizeOf(type); }
  absl::StatusOr<u64> At(uint64_t index) const;

  int type = F64;
  std::shared_ptr<const ResidentData> data;
  std::optional<Cells> cells;
  std::shared_ptr<CachedFacts> facts = std::make_shared<CachedFacts>();
};

}  // namespace quern::arrays
