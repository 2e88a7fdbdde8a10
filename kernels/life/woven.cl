// The layout in which a GPU steps a board.
//
// A row is a series of groups of 128 columns. Within a group the columns are dealt out to its four
// words in turn, so bit j of word w is column 4 j + w. The neighbours of a word's cells are then
// simply the words beside it, and only the first and the last word need a shift.
//
// Each row has a ghost group at both ends. On a torus, the GHOST_COLUMNS columns beyond each edge
// are copies of those inside the opposite edge, so stepping never has to wrap sideways.

#define GROUP_WORDS 4
#define GHOST_COLUMNS 8

typedef struct ALIGNED(16) {
  u32 word[GROUP_WORDS];
} Group;

// Without the ghosts.
FUNCTION u32 row_groups(u32 width) { return (width + 127) / 128; }

// The bits of a word that lie within the width. The left ghost is group 0.
FUNCTION u32 woven_columns_within(u32 width, u32 group, u32 word) {
  const i32 columns = (i32)width - 128 * ((i32)group - 1) - (i32)word;
  if (group == 0 || columns <= 0) return 0;
  return columns > 124 ? ~0U : (1U << ((columns + 3) / 4)) - 1;
}
