// Runs the bundles of bundle.h. A block keeps one for many generations, so its cells stay in cache.
// The host adds the rule as rule.cl says.

#define THREADS 256

// A thread for each word of each bundle's starting rasters.
KERNEL(THREADS) seed(GLOBAL const Wave* waves, GLOBAL const u64* rasters, GLOBAL u32* cells) {
  const Wave wave = *waves;
  const u64 bundle = global_index() / start_words(wave);
  if (bundle * BUNDLE_BOARDS >= wave.boards) return;
  seed_cells(wave, bundle, global_index() % start_words(wave), rasters, cells);
}

FUNCTION Row row_around(GLOBAL const u32* cell) { return row_of(cell[-1], cell[0], cell[1]); }

// Steps this thread's share of the cells, and returns the boards in which it is unlike the
// landmark.
FUNCTION u32 step_cells(Wave wave, u64 generation, u32 frozen, GLOBAL u32* cells) {
  GLOBAL const u32* from = cells + copy_offset(wave, 0, generation % 2);
  GLOBAL u32* to = cells + copy_offset(wave, 0, 1 - generation % 2);
  GLOBAL const u32* landmark = cells + copy_offset(wave, 0, LANDMARK_COPY);
  const u32 pitch = wave.width + 2, stride = THREADS % pitch;
  u32 differing = 0;
  u32 x = thread_index() % pitch;
  for (u32 i = pitch + 1 + thread_index(); i < pitch * (wave.height + 1); i += THREADS) {
    if (x < wave.width) {
      Cells own;
      UNROLL
      for (int p = 0; p < PLANES; ++p) own.plane[p] = from[p * wave.plane_words + i];
      const Cells next = next_cells(generation % 2, row_around(from + i - pitch),
                                    row_around(from + i), row_around(from + i + pitch), own);
      UNROLL
      for (int p = 0; p < PLANES; ++p) {
        const u32 cell = (own.plane[p] & frozen) | (next.plane[p] & ~frozen);
        to[p * wave.plane_words + i] = cell;
        differing |= cell ^ landmark[p * wave.plane_words + i];
      }
    }
    x += stride;
    if (x >= pitch) x -= pitch;
  }
  return differing;
}

KERNEL(THREADS)
advance(GLOBAL const Wave* waves, GLOBAL const Ghost* ghosts, u32 ghost_count,
        GLOBAL u32* all_cells, GLOBAL Watch* watches, u32 generations SHARED_MEMORY_PARAMETER) {
  const Wave wave = *waves;
  SHARED u32* differing = (SHARED u32*)shared_memory;
  GLOBAL Watch* watch = watches + block_index();
  GLOBAL u32* cells = all_cells + copy_offset(wave, block_index(), 0);
  for (u32 done = 0; done < generations && !watch->is_finished; ++done) {
    GLOBAL u32* now = cells + copy_offset(wave, 0, watch->generation % 2);
    for (u32 i = thread_index(); i < ghost_count; i += THREADS)
      now[ghosts[i].to] = now[ghosts[i].from];
    if (thread_index() == 0) *differing = 0;
    block_barrier_with_memory();

    const u32 own_differing = step_cells(wave, watch->generation, watch->frozen, cells);
    // Most threads have nothing to add to the first.
    if (own_differing & ~*differing) atomic_or_shared(differing, own_differing);
    block_barrier_with_memory();

    if (thread_index() == 0) note_generation(wave, watch, *differing);
    block_barrier_with_memory();

    // This may overlap the next ghosts, which are never compared.
    const u32 landmark_words = watch->landmark == watch->generation ? PLANES * wave.plane_words : 0;
    for (u32 i = thread_index(); i < landmark_words; i += THREADS) {
      cells[copy_offset(wave, 0, LANDMARK_COPY) + i] =
          cells[copy_offset(wave, 0, watch->generation % 2) + i];
    }
  }
}

// A thread for each board.
KERNEL(THREADS) count(GLOBAL const Wave* waves, GLOBAL const u32* cells, GLOBAL Watch* watches) {
  if (global_index() >= waves->boards) return;
  const u64 bundle = global_index() / BUNDLE_BOARDS;
  const u32 lane = global_index() % BUNDLE_BOARDS;
  watches[bundle].populations[lane] = population_of(*waves, bundle, lane, cells);
}
