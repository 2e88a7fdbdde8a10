#include "kernels/arrays/cpu/cpu_primitives.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "kernels/arrays/cpu/chunks.h"
#include "kernels/arrays/cpu/fold_chunk.h"
#include "kernels/arrays/cpu/sample_sort.h"

namespace quern::arrays {
namespace {

constexpr size_t kNone = SIZE_MAX;

absl::StatusOr<const void*> Elements(const Array* array) {
  if (array == nullptr) return nullptr;
  ASSIGN_OR_RETURN(const std::span<const std::byte> bytes, array->data->OnHost<std::byte>());
  return bytes.data();
}

// Returns the first flagged index. With the kind and one type as constants, most loops have no
// branches.
template <int Kind, int Type>
[[gnu::flatten]] size_t RunChunk(MapOp op, Chunk chunk) {
  op.kind = Kind;
  op.a_type = Type;
  size_t first_flagged = kNone;
  for (size_t i = chunk.first; i < chunk.end; ++i) {
    if (apply_map(op, i)) first_flagged = std::min(first_flagged, i);
  }
  return first_flagged;
}

template <int... Kinds>
constexpr auto ChunkRunners(std::integer_sequence<int, Kinds...> /*kinds*/) {
  return std::array{std::array{RunChunk<Kinds, I32>, RunChunk<Kinds, U32>, RunChunk<Kinds, F32>,
                               RunChunk<Kinds, I64>, RunChunk<Kinds, U64>,
                               RunChunk<Kinds, F64>}...};
}

struct ScanArrays {
  const void* in;
  const u32* starts;
  bool is_exclusive;
  void* out;
};

// Scans the chunk on its own and only then combines with `before`, which keeps rounding errors
// small.
template <int Fold, int Type>
[[gnu::flatten]] void ScanChunk(const ScanArrays arrays, Chunk chunk, Aggregate before) {
  Aggregate running{identity(Fold, Type), 0};
  for (size_t i = chunk.first; i < chunk.end; ++i) {
    const Aggregate next = combine_aggregates(
        Fold, Type, running, {load(arrays.in, Type, i), arrays.starts ? arrays.starts[i] : 0});
    const Aggregate result =
        combine_aggregates(Fold, Type, before, arrays.is_exclusive ? running : next);
    store(arrays.out, Type, i, canonical(Fold, Type, result.bits));
    running = next;
  }
}

template <int... Folds>
constexpr auto ChunkScanners(std::integer_sequence<int, Folds...> /*folds*/) {
  return std::array{std::array{ScanChunk<Folds, I32>, ScanChunk<Folds, U32>, ScanChunk<Folds, F32>,
                               ScanChunk<Folds, I64>, ScanChunk<Folds, U64>,
                               ScanChunk<Folds, F64>}...};
}

class CpuPrimitives final : public Primitives {
 public:
  explicit CpuPrimitives(Cpu& cpu) : threads_(cpu.threads()) {}

  absl::StatusOr<MapResult> Run(const MapArgs& args) override {
    static constexpr auto kRunners = ChunkRunners(std::make_integer_sequence<int, MAP_KINDS>());
    ASSIGN_OR_RETURN(HostBuffer out,
                     HostBuffer::Allocate(args.out_length() * SizeOf(args.out_type)));
    MapOp op{args.kind,
             args.a ? args.a->type : U32,
             args.b ? args.b->type : U32,
             args.out_type,
             args.p,
             args.q,
             args.r};
    ASSIGN_OR_RETURN(op.a, Elements(args.a));
    ASSIGN_OR_RETURN(op.b, Elements(args.b));
    ASSIGN_OR_RETURN(op.c, Elements(args.c));
    op.out = out.As<std::byte>().data();
    std::vector<size_t> flagged(threads_.size(), kNone);
    ForEachChunk(threads_, args.count, [&](Chunk chunk, size_t worker) {
      flagged[worker] = std::min(flagged[worker], kRunners[op.kind][op.a_type](op, chunk));
    });
    MapResult result{Array::OnHost(args.out_type, std::move(out))};
    if (const size_t first = std::ranges::min(flagged); first != kNone)
      result.first_flagged = first;
    return result;
  }

  absl::StatusOr<Array> Reduce(const Array& array, int fold, const Array* factors) override {
    const int type = array.type;
    ASSIGN_OR_RETURN(const void* in, Elements(&array));
    ASSIGN_OR_RETURN(const void* other, Elements(factors));
    const size_t chunks = ChunkCount(array.length());
    ASSIGN_OR_RETURN(HostBuffer totals, HostBuffer::Allocate(chunks * SizeOf(type)));
    ForEachChunk(threads_, array.length(), [&](Chunk chunk, size_t /*worker*/) {
      store(totals.As<char>().data(), type, chunk.index, FoldChunk(fold, type, in, other, chunk));
    });
    ASSIGN_OR_RETURN(HostBuffer total, HostBuffer::Allocate(SizeOf(type)));
    const u64 bits = FoldChunk(fold, type, totals.As<char>().data(), nullptr, {0, 0, chunks});
    store(total.As<char>().data(), type, 0, canonical(fold, type, bits));
    return Array::OnHost(type, std::move(total));
  }

  absl::StatusOr<Array> Scan(const Array& array, const ScanOptions& options) override {
    static constexpr auto kScanners =
        ChunkScanners(std::make_integer_sequence<int, FOLD_MAX + 1>());
    const int fold = options.fold, type = array.type;
    ASSIGN_OR_RETURN(HostBuffer out, HostBuffer::Allocate(array.data->size()));
    ASSIGN_OR_RETURN(const void* in, Elements(&array));
    ASSIGN_OR_RETURN(const void* starts, Elements(options.head_flags));
    const ScanArrays arrays{in, static_cast<const u32*>(starts), options.is_exclusive,
                            out.As<char>().data()};

    std::vector<Aggregate> before(ChunkCount(array.length()) + 1, {identity(fold, type), 0});
    ForEachChunk(threads_, array.length(), [&](Chunk chunk, size_t /*worker*/) {
      Aggregate& total = before[chunk.index + 1];
      for (size_t i = chunk.end;
           arrays.starts != nullptr && !total.has_head && i-- > chunk.first;) {
        total.has_head = arrays.starts[i];
        if (total.has_head) chunk.first = i;
      }
      total.bits = FoldChunk(fold, type, in, nullptr, chunk);
    });
    for (size_t i = 1; i < before.size(); ++i)
      before[i] = combine_aggregates(fold, type, before[i - 1], before[i]);
    ForEachChunk(threads_, array.length(), [&](Chunk chunk, size_t /*worker*/) {
      kScanners[fold][type](arrays, chunk, before[chunk.index]);
    });
    return Array::OnHost(type, std::move(out));
  }

  absl::StatusOr<Pairs> Sort(const Pairs& pairs) override { return SampleSort(threads_, pairs); }

  // Each thread has private counts for the first bins. Later bins use atomics, since with so many
  // bins threads seldom collide.
  absl::StatusOr<Array> Histogram(const Array& bins, uint64_t bin_count) override {
    ASSIGN_OR_RETURN(const std::span<const u32> in, bins.data->OnHost<u32>());
    ASSIGN_OR_RETURN(HostBuffer out, HostBuffer::Allocate(bin_count * sizeof(u32)));
    const std::span<u32> counts = out.As<u32>();
    std::vector<std::vector<u32>> own_counts(threads_.size());
    ForEachChunk(threads_, in.size(), [&](Chunk chunk, size_t worker) {
      std::vector<u32>& own = own_counts[worker];
      own.resize(std::min<size_t>(bin_count, 1 << 18));
      for (const u32 bin : in.subspan(chunk.first, chunk.end - chunk.first)) {
        if (bin < own.size()) {
          ++own[bin];
        } else if (bin < bin_count) {
          std::atomic_ref(counts[bin]).fetch_add(1, std::memory_order_relaxed);
        }
      }
    });
    for (const std::vector<u32>& own : own_counts) {
      std::ranges::transform(own, counts, counts.begin(), std::plus());
    }
    return Array::OnHost(U32, std::move(out));
  }

 private:
  ThreadPool& threads_;
};

}  // namespace

std::unique_ptr<Primitives> MakeCpuPrimitives(Cpu& cpu) {
  return std::make_unique<CpuPrimitives>(cpu);
}

}  // namespace quern::arrays
