// The types and macros that a rule's generated GPU code uses. Every word holds 32 cells, one in
// each bit. RuleSource defines PLANES before this file, and after it
//   Cells next_cells(bool is_odd, Row above, Row middle, Row below, Cells own)
//
// which returns the next state of the cells `own`. `is_odd` is the parity of their generation.

#define PARITY(a, b, c) LOGIC3(0x96, a, b, c)
#define MAJORITY(a, b, c) LOGIC3(0xE8, a, b, c)

typedef struct {
  u32 plane[PLANES];
} Cells;

// Three adjacent cells, and the two bits of their sum. The compiler drops what a rule does not use.
typedef struct {
  u32 left, centre, right;
  u32 ones, twos;
} Row;

FUNCTION Row row_of(u32 left, u32 centre, u32 right) {
  const Row row = {left, centre, right, PARITY(left, centre, right), MAJORITY(left, centre, right)};
  return row;
}
