// GPU kernels that step the board groups of board_group.h, which describes the layout. One block
// steps one group for many generations in a single launch, so the cells stay in cache. The host
// prepends the rule's code (rule.cl).

#define THREADS 256

// Writes generation 0, with a thread for each word of each group's initial raster.
KERNEL(THREADS) seed(GLOBAL const Wave* waves, GLOBAL const u64* rasters, GLOBAL u32* cells) {
  const Wave wave = *waves;
  const u64 group = global_index() / start_words(wave);
  if (group * GROUP_BOARDS >= wave.boards) return;
  seed_cells(wave, group, global_index() % start_words(wave), rasters, cells);
}

FUNCTION Row row_around(GLOBAL const u32* cell) { return row_of(cell[-1], cell[0], cell[1]); }

// Steps this thread's share of the cells. Returns a mask of the boards in which any of those cells
// differs from the reference.
FUNCTION u32 step_cells(Wave wave, u64 generation, u32 frozen, GLOBAL u32* cells) {
  GLOBAL const u32* from = cells + copy_offset(wave, 0, generation % 2);
  GLOBAL u32* to = cells + copy_offset(wave, 0, 1 - generation % 2);
  GLOBAL const u32* reference = cells + copy_offset(wave, 0, REFERENCE_COPY);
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
        differing |= cell ^ reference[p * wave.plane_words + i];
      }
    }
    x += stride;
    if (x >= pitch) x -= pitch;
  }
  return differing;
}

// Steps each group, with one block for it. A generation has three phases, separated by barriers:
// refresh the ghost cells, step and compare, and let one thread update the state.
KERNEL(THREADS)
advance(GLOBAL const Wave* waves, GLOBAL const Ghost* ghosts, u32 ghost_count,
        GLOBAL u32* all_cells, GLOBAL GroupState* states, u32 generations SHARED_MEMORY_PARAMETER) {
  const Wave wave = *waves;
  SHARED u32* differing = (SHARED u32*)shared_memory;
  GLOBAL GroupState* state = states + block_index();
  GLOBAL u32* cells = all_cells + copy_offset(wave, block_index(), 0);
  for (u32 done = 0; done < generations && !state->is_finished; ++done) {
    GLOBAL u32* now = cells + copy_offset(wave, 0, state->generation % 2);
    for (u32 i = thread_index(); i < ghost_count; i += THREADS)
      now[ghosts[i].to] = now[ghosts[i].from];
    if (thread_index() == 0) *differing = 0;
    block_barrier_with_memory();

    const u32 own_differing = step_cells(wave, state->generation, state->frozen, cells);
    // Most threads find no new bits, and can skip the atomic operation.
    if (own_differing & ~*differing) atomic_or_shared(differing, own_differing);
    block_barrier_with_memory();

    if (thread_index() == 0) record_generation(wave, state, *differing);
    block_barrier_with_memory();

    // No barrier follows: the next phase writes only ghost cells, which are never compared.
    const u32 reference_words =
        state->reference == state->generation ? PLANES * wave.plane_words : 0;
    for (u32 i = thread_index(); i < reference_words; i += THREADS) {
      cells[copy_offset(wave, 0, REFERENCE_COPY) + i] =
          cells[copy_offset(wave, 0, state->generation % 2) + i];
    }
  }
}

// Counts the final populations, with a thread for each board.
KERNEL(THREADS)
count(GLOBAL const Wave* waves, GLOBAL const u32* cells, GLOBAL GroupState* states) {
  if (global_index() >= waves->boards) return;
  const u64 group = global_index() / GROUP_BOARDS;
  const u32 lane = global_index() % GROUP_BOARDS;
  states[group].populations[lane] = population_of(*waves, group, lane, cells);
}
