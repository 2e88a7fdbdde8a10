#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

uint64_t MapArgs::out_length() const {
  return kind >= FLAG_UNSORTED     ? 0
         : kind == MAP_LAST_WRITER ? p
         : kind == MAP_PARTITION   ? q
                                   : count;
}

bool MapArgs::may_flag() const {
  if (kind == MAP_ENCODE) return is_float(a->type);
  return kind == MAP_CONVERT || kind == MAP_GATHER || kind == MAP_LAST_WRITER ||
         kind >= MAP_TO_CELLS;
}

absl::StatusOr<Array> Primitives::Select(const Array& array, const Array& flags) {
  ASSIGN_OR_RETURN(Partitioned result, Partition(array, flags, /*keeps_others=*/false));
  return std::move(result.array);
}

absl::StatusOr<Primitives::Partitioned> Primitives::Partition(const Array& array,
                                                              const Array& flags,
                                                              bool keeps_others) {
  const uint64_t length = array.length();
  if (length == 0) return Partitioned{array, 0};
  ASSIGN_OR_RETURN(const Array counts, Scan(flags, {}));
  RETURN_IF_ERROR(Finish());
  ASSIGN_OR_RETURN(const u64 selected, counts.At(length - 1));
  ASSIGN_OR_RETURN(MapResult placed, Run({MAP_PARTITION, length, array.type, &array, &counts,
                                          nullptr, selected, keeps_others ? length : selected}));
  return Partitioned{std::move(placed.out), selected};
}

}  // namespace quern::arrays
