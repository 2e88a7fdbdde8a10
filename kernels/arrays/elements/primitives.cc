#include "kernels/arrays/elements/primitives.h"

namespace quern::arrays {

uint64_t PassOrder::out_length() const {
  return kind >= FLAG_DESCENT ? 0 : kind == PASS_CLAIM ? p : kind == PASS_PLACE ? q : count;
}

bool PassOrder::may_flag() const {
  if (kind == PASS_ENCODE) return is_float(a->type);
  return kind == PASS_CONVERT || kind == PASS_GATHER || kind == PASS_CLAIM || kind >= PASS_TO_CELLS;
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
  ASSIGN_OR_RETURN(PassResult placed, Run({PASS_PLACE, length, array.type, &array, &counts, nullptr,
                                           selected, keeps_others ? length : selected}));
  return Partitioned{std::move(placed.out), selected};
}

}  // namespace quern::arrays
