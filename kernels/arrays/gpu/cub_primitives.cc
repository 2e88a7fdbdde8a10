#include "kernels/arrays/gpu/cub_primitives.h"

#include <algorithm>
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

  // A call of CUB cannot be paused. So a very large sort takes several rounds, with yields between.
  absl::StatusOr<Pairs> Sort(const Pairs& pairs) override {
    // An H100 moves this much, summed over a round's 8-bit digits, in under 20 ms.
    constexpr size_t kMaxBytesPerRound = size_t{16} << 30;
    const size_t bytes = pairs.keys.data->size() + (pairs.values ? pairs.values->data->size() : 0);
    const int key_bits = 8 * SizeOf(pairs.keys.type);
    const int round_bits =
        8 * std::clamp<size_t>(kMaxBytesPerRound / std::max<size_t>(bytes, 1), 1, key_bits / 8);

    ASSIGN_OR_RETURN(const Buffer* keys, pairs.keys.data->On(gpu()));
    ASSIGN_OR_RETURN(const Buffer* values, pairs.values ? pairs.values->data->On(gpu()) : keys);
    ASSIGN_OR_RETURN(PairBuffers current, AllocateLike(pairs));
    cub_calls::SortRound round{0, round_bits, /*may_overwrite_input=*/false};
    RETURN_IF_ERROR(RunRound(pairs, *keys, *values, current, round));
    ASSIGN_OR_RETURN(PairBuffers spare,
                     round_bits < key_bits ? AllocateLike(pairs) : PairBuffers());
    for (int bit = round_bits; bit < key_bits; bit += round_bits) {
      RETURN_IF_ERROR(FinishAndYield());
      round = {bit, std::min(bit + round_bits, key_bits), /*may_overwrite_input=*/true};
      RETURN_IF_ERROR(RunRound(pairs, current.keys, current.values, spare, round));
      if (!round.has_ended_in_input) std::swap(current, spare);
    }
    const uint64_t length = pairs.keys.length();
    Pairs sorted{ArrayOf(pairs.keys.type, length, std::move(current.keys))};
    if (pairs.values)
      sorted.values = ArrayOf(pairs.values->type, length, std::move(current.values));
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
  struct PairBuffers {
    Buffer keys;
    Buffer values;
  };

  absl::StatusOr<PairBuffers> AllocateLike(const Pairs& pairs) {
    PairBuffers buffers;
    ASSIGN_OR_RETURN(buffers.keys, Allocate(pairs.keys.type, pairs.keys.length()));
    if (pairs.values) {
      ASSIGN_OR_RETURN(buffers.values, Allocate(pairs.values->type, pairs.keys.length()));
    }
    return buffers;
  }

  // `pairs` gives only the types and the length.
  absl::Status RunRound(const Pairs& pairs, const Buffer& keys, const Buffer& values,
                        const PairBuffers& out, cub_calls::SortRound& round) {
    const uint64_t length = pairs.keys.length();
    return Call([&](TempStorage& storage) {
      return WithWord(pairs.keys.type, [&](auto key) {
        if (!pairs.values) {
          return cub_calls::SortKeys(storage, Pointer(keys, key), Pointer(out.keys, key), length,
                                     round);
        }
        return WithWord(pairs.values->type, [&](auto value) {
          return cub_calls::SortPairs(storage, Pointer(keys, key), Pointer(out.keys, key),
                                      Pointer(values, value), Pointer(out.values, value), length,
                                      round);
        });
      });
    });
  }

  absl::Status Call(absl::FunctionRef<int(TempStorage&)> call) {
    const auto check = [](int error) {
      if (error == 0) return absl::OkStatus();
      return WithReason(
          absl::InternalError(absl::StrCat("CUB failed: ", cub_calls::ErrorText(error))),
          Reason::kDeviceFailure);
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
