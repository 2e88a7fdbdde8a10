#include "kernels/arrays/gpu/gpu_primitives.h"

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "base/work_context.h"
#include "kernels/arrays/gpu/maps_source.h"
#include "kernels/arrays/gpu/radix_sort_source.h"
#include "kernels/arrays/gpu/reduce_scan_source.h"

namespace quern::arrays {
namespace {

constexpr size_t kWarpSize = 32;
constexpr size_t kMapThreads = 256;
constexpr size_t kPackBytes = 16;
constexpr size_t kFoldSharedBytes = 16 * sizeof(Aggregate);  // At least sizeof(ScanMemory).
constexpr int kScanLevels = 5;                               // LEVELS in reduce_scan.cl.
constexpr size_t kDigits = 256;

// Without warp instructions, every row and item adds barriers that are slow to compile.
size_t ScanRows(const DeviceInfo& info) { return info.has_warp_instructions ? 8 : 2; }

size_t PairBytes(int key_type, std::optional<int> value_type) {
  return SizeOf(key_type) + (value_type ? SizeOf(*value_type) : 0);
}

// A tile must fit in the 48 KiB of shared memory that OpenCL gives a block.
size_t SortItems(const DeviceInfo& info, size_t pair_bytes) {
  return !info.has_warp_instructions ? 4 : pair_bytes > 8 ? 8 : 16;
}

}  // namespace

GpuPrimitives::ProgramOr GpuPrimitives::MapProgram() {
  return gpu_.programs().Get({std::string(kMapsSource)});
}

GpuPrimitives::ProgramOr GpuPrimitives::FoldProgram(int fold, int type, bool by_segments) {
  if (fold <= FOLD_PRODUCT && is_signed(type))
    // Wrapping sums and products have the same bits either way, so they share a program.
    type = is_wide(type) ? U64 : U32;
  return gpu_.programs().Get({std::string(kReduceScanSource),
                              {{"TYPE", type},
                               {"WIDE", is_wide(type)},
                               {"FOLD", fold},
                               {"SEGMENTS", by_segments},
                               {"WARPS", warps()},
                               {"ROWS", ScanRows(gpu_.info())}}});
}

GpuPrimitives::ProgramOr GpuPrimitives::SortProgram(int key_type, std::optional<int> value_type) {
  return gpu_.programs().Get(
      {std::string(kRadixSortSource),
       {{"KEY_BYTES", SizeOf(key_type)},
        {"VALUE_BYTES", value_type ? SizeOf(*value_type) : 0},
        {"WARPS", warps()},
        {"ITEMS", SortItems(gpu_.info(), PairBytes(key_type, value_type))}}});
}

absl::Status GpuPrimitives::PrepareSort(int key_type, std::optional<int> value_type) {
  RETURN_IF_ERROR(PrepareFolds(FOLD_SUM, U32, /*by_segments=*/false));
  return SortProgram(key_type, value_type).status();
}

absl::StatusOr<Buffer> GpuPrimitives::Allocate(int type, uint64_t length) {
  constexpr size_t kMaxBytesWithoutYield = size_t{1} << 30;
  const size_t bytes = length * SizeOf(type);
  if (bytes > kMaxBytesWithoutYield) RETURN_IF_ERROR(FinishAndYield());
  return gpu_.Allocate(bytes);
}

absl::Status GpuPrimitives::FinishAndYield() {
  RETURN_IF_ERROR(Finish());
  Yield();
  return absl::OkStatus();
}

size_t GpuPrimitives::BlocksFor(uint64_t items, size_t per_block) const {
  return std::clamp<size_t>(DivideRoundingUp(items, per_block), 1, 24 * gpu_.info().compute_units);
}

absl::StatusOr<MapResult> GpuPrimitives::Run(const MapArgs& args) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Program> program, MapProgram());
  ASSIGN_OR_RETURN(Buffer out, Allocate(args.out_type, args.out_length()));
  ASSIGN_OR_RETURN(const Buffer flagged, Allocate(U32, 1));
  const auto input = [&](const Array* array) { return array ? array->data->On(gpu_) : &out; };
  ASSIGN_OR_RETURN(const Buffer* a, input(args.a));
  ASSIGN_OR_RETURN(const Buffer* b, input(args.b));
  ASSIGN_OR_RETURN(const Buffer* c, input(args.c));

  Stream& stream = gpu_.stream();
  if (args.kind == MAP_LAST_WRITER) RETURN_IF_ERROR(stream.Zero(out));
  if (args.may_flag()) RETURN_IF_ERROR(stream.Zero(flagged));
  RETURN_IF_ERROR(stream.Launch(
      *program, "run_map", {.blocks = BlocksFor(args.count, kMapThreads), .threads = kMapThreads},
      {args.kind, args.a ? args.a->type : int{U32}, args.b ? args.b->type : int{U32}, args.out_type,
       args.p, args.q, args.r, *a, *b, *c, out, static_cast<u32>(args.count), flagged}));
  u32 complement = 0;
  if (args.may_flag()) RETURN_IF_ERROR(stream.Read(flagged, std::span(&complement, 1)));
  MapResult result{ArrayOf(args.out_type, args.out_length(), std::move(out))};
  if (complement != 0) result.first_flagged = ~complement;
  return result;
}

absl::StatusOr<Array> GpuPrimitives::Reduce(const Array& array, int fold, const Array* factors) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Program> program, FoldProgram(fold, array.type, false));
  ASSIGN_OR_RETURN(const Buffer* in, array.data->On(gpu_));
  ASSIGN_OR_RETURN(const Buffer* other, factors ? factors->data->On(gpu_) : in);
  LaunchShape shape{.threads = warps() * kWarpSize, .shared_bytes = kFoldSharedBytes};
  const size_t blocks = shape.blocks =
      BlocksFor(array.data->size(), 4 * kPackBytes * shape.threads);
  ASSIGN_OR_RETURN(Buffer partials, Allocate(array.type, blocks));
  RETURN_IF_ERROR(gpu_.stream().Launch(
      *program, "reduce", shape,
      {*in, *other, u32{factors != nullptr}, static_cast<u32>(array.length()), partials}));
  Array folded = ArrayOf(array.type, blocks, std::move(partials));
  if (blocks == 1) return folded;

  ASSIGN_OR_RETURN(in, folded.data->On(gpu_));
  ASSIGN_OR_RETURN(Buffer total, Allocate(array.type, 1));
  shape.blocks = 1;
  RETURN_IF_ERROR(gpu_.stream().Launch(*program, "reduce", shape,
                                       {*in, *in, u32{0}, static_cast<u32>(blocks), total}));
  return ArrayOf(array.type, 1, std::move(total));
}

absl::StatusOr<Array> GpuPrimitives::Scan(const Array& array, const ScanOptions& options) {
  if (array.length() == 0) return Array{array.type, array.data};
  ASSIGN_OR_RETURN(const std::shared_ptr<Program> program,
                   FoldProgram(options.fold, array.type, options.head_flags != nullptr));
  ASSIGN_OR_RETURN(const Buffer* in, array.data->On(gpu_));
  ASSIGN_OR_RETURN(const Buffer* starts,
                   options.head_flags ? options.head_flags->data->On(gpu_) : in);
  const size_t threads = warps() * kWarpSize;
  const size_t tiles =
      DivideRoundingUp(array.data->size(), threads * ScanRows(gpu_.info()) * kPackBytes);
  ASSIGN_OR_RETURN(const Buffer descriptors,
                   Allocate(U64, 2 * (1 + tiles + tiles / (kWarpSize - 1))));
  ASSIGN_OR_RETURN(Buffer out, Allocate(array.type, array.length()));
  Stream& stream = gpu_.stream();
  RETURN_IF_ERROR(stream.Zero(descriptors));
  // One launch is nearly always enough. At worst each completes one level of the tree, and a last
  // one reads them all.
  for (int launch = 0; launch <= kScanLevels; ++launch) {
    const u32 polls = launch == 0 ? max_polls_ : std::max(max_polls_, 1U);
    RETURN_IF_ERROR(stream.Launch(
        *program, "scan", {.blocks = tiles, .threads = threads, .shared_bytes = kFoldSharedBytes},
        {*in, *starts, static_cast<u32>(array.length()), u32{options.is_exclusive}, polls,
         descriptors, out}));
    std::array<u32, 2> counters{};  // The kernel's ScanCounters.
    if (tiles > 1) RETURN_IF_ERROR(stream.Read(descriptors, counters));
    const auto [tiles_taken, has_given_up] = counters;
    if (has_given_up == 0) return ArrayOf(array.type, array.length(), std::move(out));
    counters = {};
    RETURN_IF_ERROR(stream.Write(counters, descriptors));
  }
  return absl::InternalError("a scan did not see what its earlier launches had written");
}

absl::StatusOr<Pairs> GpuPrimitives::Sort(const Pairs& pairs) {
  const auto length = static_cast<u32>(pairs.keys.length());
  if (length == 0) return pairs;
  const int key_type = pairs.keys.type;
  const auto value_type = pairs.values ? std::optional(pairs.values->type) : std::nullopt;
  ASSIGN_OR_RETURN(const std::shared_ptr<Program> program, SortProgram(key_type, value_type));
  const size_t pair_bytes = PairBytes(key_type, value_type), threads = warps() * kWarpSize;
  const size_t tile = threads * SortItems(gpu_.info(), pair_bytes);
  // With one tile each, blocks that run together write to adjacent memory, which NVIDIA's OpenCL
  // needs to be fast. Through CUDA it is better to have fewer blocks, and so fewer counts to scan.
  const bool is_one_tile_each = gpu_.info().has_warp_instructions && !gpu_.info().runs_nvcc_code;
  const u32 block_keys =
      is_one_tile_each ? tile
                       : RoundUp(DivideRoundingUp<size_t>(length, BlocksFor(length, tile)), tile);
  const size_t blocks = DivideRoundingUp(length, block_keys);

  Pairs sorted = pairs;
  for (u32 shift = 0; shift < 8 * SizeOf(key_type); shift += 8) {
    ASSIGN_OR_RETURN(const Buffer* keys, sorted.keys.data->On(gpu_));
    ASSIGN_OR_RETURN(const Buffer* values, sorted.values ? sorted.values->data->On(gpu_) : keys);
    ASSIGN_OR_RETURN(Buffer counts, Allocate(U32, kDigits * blocks));
    RETURN_IF_ERROR(gpu_.stream().Launch(
        *program, "count_digits",
        {.blocks = blocks, .threads = kDigits, .shared_bytes = kDigits * sizeof(u32)},
        {*keys, length, block_keys, shift, counts}));
    ASSIGN_OR_RETURN(const Array scanned, Scan(ArrayOf(U32, kDigits * blocks, std::move(counts)),
                                               {.is_exclusive = true}));
    ASSIGN_OR_RETURN(const Buffer* offsets, scanned.data->On(gpu_));
    ASSIGN_OR_RETURN(Buffer new_keys, Allocate(key_type, length));
    ASSIGN_OR_RETURN(Buffer new_values,
                     Allocate(value_type.value_or(U32), value_type ? length : 0));
    RETURN_IF_ERROR(gpu_.stream().Launch(
        *program, "scatter_digits",
        {.blocks = blocks,
         .threads = threads,
         .shared_bytes = tile * pair_bytes + (warps() + 3) * kDigits * sizeof(u32)},
        {*keys, *values, length, block_keys, shift, *offsets, new_keys, new_values}));
    sorted.keys = ArrayOf(key_type, length, std::move(new_keys));
    if (value_type) sorted.values = ArrayOf(*value_type, length, std::move(new_values));
  }
  return sorted;
}

absl::StatusOr<Array> GpuPrimitives::Histogram(const Array& bins, uint64_t bin_count) {
  const auto shared_bins = static_cast<u32>(std::min<uint64_t>(bin_count, 4096));
  ASSIGN_OR_RETURN(const std::shared_ptr<Program> program, MapProgram());
  ASSIGN_OR_RETURN(const Buffer* in, bins.data->On(gpu_));
  ASSIGN_OR_RETURN(Buffer counts, Allocate(U32, bin_count));
  RETURN_IF_ERROR(gpu_.stream().Zero(counts));
  RETURN_IF_ERROR(gpu_.stream().Launch(
      *program, "count_bins",
      {.blocks = BlocksFor(bins.length(), 16 * kMapThreads),
       .threads = kMapThreads,
       .shared_bytes = shared_bins * sizeof(u32)},
      {*in, static_cast<u32>(bins.length()), static_cast<u32>(bin_count), shared_bins, counts}));
  return ArrayOf(U32, bin_count, std::move(counts));
}

}  // namespace quern::arrays
