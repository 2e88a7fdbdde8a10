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

// Returns the first flagged index. With the kind and one type known, most loops are straight lines.
template <int Kind, int Type>
[[gnu::flatten]] size_t RunChunk(Pass pass, Chunk chunk) {
  pass.kind = Kind;
  pass.a_type = Type;
  size_t first_flagged = kNone;
  for (size_t i = chunk.first; i < chunk.end; ++i) {
    if (run_pass(pass, i)) first_flagged = std::min(first_flagged, i);
  }
  return first_flagged;
}

template <int... Kinds>
constexpr auto ChunkRunners(std::integer_sequence<int, Kinds...> /*kinds*/) {
  return std::array{std::array{RunChunk<Kinds, I32>, RunChunk<Kinds, U32>, RunChunk<Kinds, F32>,
                               RunChunk<Kinds, I64>, RunChunk<Kinds, U64>,
                               RunChunk<Kinds, F64>}...};
}

struct ScanJob {
  const void* in;
  const u32* starts;
  bool is_exclusive;
  void* out;
};

// Folds the chunk on its own and only then adds `before`, which keeps rounding errors small.
template <int Fold, int Type>
[[gnu::flatten]] void ScanChunk(const ScanJob job, Chunk chunk, Partial before) {
  Partial running{identity(Fold, Type), 0};
  for (size_t i = chunk.first; i < chunk.end; ++i) {
    const Partial next =
        extend(Fold, Type, running, {load(job.in, Type, i), job.starts ? job.starts[i] : 0});
    const Partial result = extend(Fold, Type, before, job.is_exclusive ? running : next);
    store(job.out, Type, i, finished(Fold, Type, result.bits));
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

  absl::StatusOr<PassResult> Run(const PassOrder& order) override {
    static constexpr auto kRunners = ChunkRunners(std::make_integer_sequence<int, PASS_KINDS>());
    ASSIGN_OR_RETURN(HostBuffer out,
                     HostBuffer::Allocate(order.out_length() * SizeOf(order.out_type)));
    Pass pass{order.kind,
              order.a ? order.a->type : U32,
              order.b ? order.b->type : U32,
              order.out_type,
              order.p,
              order.q,
              order.r};
    ASSIGN_OR_RETURN(pass.a, Elements(order.a));
    ASSIGN_OR_RETURN(pass.b, Elements(order.b));
    ASSIGN_OR_RETURN(pass.c, Elements(order.c));
    pass.out = out.As<std::byte>().data();
    std::vector<size_t> flagged(threads_.size(), kNone);
    ForEachChunk(threads_, order.count, [&](Chunk chunk, size_t worker) {
      flagged[worker] = std::min(flagged[worker], kRunners[pass.kind][pass.a_type](pass, chunk));
    });
    PassResult result{Array::OnHost(order.out_type, std::move(out))};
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
    store(total.As<char>().data(), type, 0, finished(fold, type, bits));
    return Array::OnHost(type, std::move(total));
  }

  absl::StatusOr<Array> Scan(const Array& array, const ScanOrder& order) override {
    static constexpr auto kScanners =
        ChunkScanners(std::make_integer_sequence<int, FOLD_GREATEST + 1>());
    const int fold = order.fold, type = array.type;
    ASSIGN_OR_RETURN(HostBuffer out, HostBuffer::Allocate(array.data->size()));
    ASSIGN_OR_RETURN(const void* in, Elements(&array));
    ASSIGN_OR_RETURN(const void* starts, Elements(order.starts));
    const ScanJob job{in, static_cast<const u32*>(starts), order.is_exclusive,
                      out.As<char>().data()};

    std::vector<Partial> before(ChunkCount(array.length()) + 1, {identity(fold, type), 0});
    ForEachChunk(threads_, array.length(), [&](Chunk chunk, size_t /*worker*/) {
      Partial& total = before[chunk.index + 1];
      for (size_t i = chunk.end; job.starts != nullptr && !total.has_start && i-- > chunk.first;) {
        total.has_start = job.starts[i];
        if (total.has_start) chunk.first = i;
      }
      total.bits = FoldChunk(fold, type, in, nullptr, chunk);
    });
    for (size_t i = 1; i < before.size(); ++i)
      before[i] = extend(fold, type, before[i - 1], before[i]);
    ForEachChunk(threads_, array.length(), [&](Chunk chunk, size_t /*worker*/) {
      kScanners[fold][type](job, chunk, before[chunk.index]);
    });
    return Array::OnHost(type, std::move(out));
  }

  absl::StatusOr<Pairs> Sort(const Pairs& pairs) override { return SampleSort(threads_, pairs); }

  // Each thread counts the first bins on its own. With more, two threads seldom meet at one.
  absl::StatusOr<Array> Count(const Array& bins, uint64_t bin_count) override {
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
