#include "kernels/arrays/gpu/cub_primitives.h"

#include <bit>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/arrays/gpu/cub_calls.h"
#include "kernels/arrays/gpu/gpu_primitives.h"

namespace quern::arrays {
namespace {

using cub_calls::TempStorage;

// `like` only selects the element type.
template <typename T>
T* Pointer(const Buffer& buffer, T /*like*/) {
  return std::bit_cast<T*>(buffer.handle());
}

// Calls `function` with an unsigned integer as wide as the type.
int WithWord(int type, auto function) { return is_wide(type) ? function(u64{}) : function(u32{}); }

class CubPrimitives final : public GpuPrimitives {
 public:
  using GpuPrimitives::GpuPrimitives;

  absl::Status PrepareSort(int /*key_type*/, std::optional<int> /*value_type*/) override {
    return absl::OkStatus();
  }

  absl::StatusOr<Array> Reduce(const Array& array, int fold, const Array* factors) override {
    if (fold != FOLD_SUM || factors != nullptr) return GpuPrimitives::Reduce(array, fold, factors);
    ASSIGN_OR_RETURN(const Buffer* in, array.data->On(gpu()));
    ASSIGN_OR_RETURN(Buffer out, Allocate(array.type, 1));
    RETURN_IF_ERROR(Call([&](TempStorage& storage) {
      const auto sum = [&](auto like) {
        return cub_calls::Sum(storage, Pointer(*in, like), Pointer(out, like), array.length());
      };
      return array.type == F32 ? sum(0.F) : array.type == F64 ? sum(0.) : WithWord(array.type, sum);
    }));
    Array total = ArrayOf(array.type, 1, std::move(out));
    if (!is_float(array.type)) return total;
    ASSIGN_OR_RETURN(MapResult result, Run({MAP_CANONICAL, 1, array.type, &total}));
    return std::move(result.out);
  }

  absl::StatusOr<Array> Scan(const Array& array, const ScanOptions& options) override {
    if (options.fold != FOLD_SUM || options.head_flags != nullptr || is_float(array.type)) {
      return GpuPrimitives::Scan(array, options);
    }
    ASSIGN_OR_RETURN(const Buffer* in, array.data->On(gpu()));
    ASSIGN_OR_RETURN(Buffer out, Allocate(array.type, array.length()));
    RETURN_IF_ERROR(Call([&](TempStorage& storage) {
      return WithWord(array.type, [&](auto like) {
        return cub_calls::ScanSums(storage, Pointer(*in, like), Pointer(out, like), array.length(),
                                   options.is_exclusive);
      });
    }));
    return ArrayOf(array.type, array.length(), std::move(out));
  }

  absl::StatusOr<Pairs> Sort(const Pairs& pairs) override {
    const uint64_t length = pairs.keys.length();
    const Array& carried = pairs.values ? *pairs.values : pairs.keys;
    ASSIGN_OR_RETURN(const Buffer* keys, pairs.keys.data->On(gpu()));
    ASSIGN_OR_RETURN(const Buffer* values, carried.data->On(gpu()));
    ASSIGN_OR_RETURN(Buffer new_keys, Allocate(pairs.keys.type, length));
    ASSIGN_OR_RETURN(Buffer new_values, Allocate(carried.type, pairs.values ? length : 0));
    RETURN_IF_ERROR(Call([&](TempStorage& storage) {
      return WithWord(pairs.keys.type, [&](auto key) {
        if (!pairs.values) {
          return cub_calls::SortKeys(storage, Pointer(*keys, key), Pointer(new_keys, key), length);
        }
        return WithWord(carried.type, [&](auto value) {
          return cub_calls::SortPairs(storage, Pointer(*keys, key), Pointer(new_keys, key),
                                      Pointer(*values, value), Pointer(new_values, value), length);
        });
      });
    }));
    Pairs sorted{ArrayOf(pairs.keys.type, length, std::move(new_keys))};
    if (pairs.values) sorted.values = ArrayOf(carried.type, length, std::move(new_values));
    return sorted;
  }

  // Counting first lets the result take no more memory than it needs.
  absl::StatusOr<Array> Select(const Array& array, const Array& flags) override {
    ASSIGN_OR_RETURN(const Array count, Reduce(flags, FOLD_SUM, nullptr));
    RETURN_IF_ERROR(Finish());
    ASSIGN_OR_RETURN(const u64 length, count.At(0));
    ASSIGN_OR_RETURN(const Buffer* in, array.data->On(gpu()));
    ASSIGN_OR_RETURN(const Buffer* chosen, flags.data->On(gpu()));
    ASSIGN_OR_RETURN(Buffer out, Allocate(array.type, length));
    ASSIGN_OR_RETURN(const Buffer selected, Allocate(U32, 1));
    RETURN_IF_ERROR(Call([&](TempStorage& storage) {
      return WithWord(array.type, [&](auto like) {
        return cub_calls::Select(storage, Pointer(*in, like), Pointer(*chosen, u32{}),
                                 Pointer(out, like), array.length(), Pointer(selected, u32{}));
      });
    }));
    return ArrayOf(array.type, length, std::move(out));
  }

 private:
  absl::Status Call(absl::FunctionRef<int(TempStorage&)> call) {
    const auto check = [](int error) {
      if (error == 0) return absl::OkStatus();
      return WithReason(
          absl::InternalError(absl::StrCat("CUB failed: ", cub_calls::ErrorText(error))),
          "DEVICE_FAILURE");
    };
    ASSIGN_OR_RETURN(void* const stream, gpu().stream().BindForCudaLibrary());
    TempStorage storage{stream};
    RETURN_IF_ERROR(check(call(storage)));
    ASSIGN_OR_RETURN(const Buffer scratch, gpu().Allocate(storage.scratch_bytes));
    storage.scratch = Pointer(scratch, char{});
    return check(call(storage));
  }
};

}  // namespace

std::unique_ptr<Primitives> MakeCubPrimitives(Gpu& gpu) {
  return std::make_unique<CubPrimitives>(gpu);
}

}  // namespace quern::arrays
