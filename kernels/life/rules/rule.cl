// What the code that is generated for a rule works on. Every word holds 32 cells. The host adds
//
//   Cells next_cells(bool is_odd, Row above, Row middle, Row below, Cells own)
//
// which takes `own` from a generation that is odd or not to the next.

#define PARITY(a, b, c) LOGIC3(0x96, a, b, c)
#define MAJORITY(a, b, c) LOGIC3(0xE8, a, b, c)

typedef struct {
  u32 plane[PLANES];
} Cells;

// Which of three cells in a row are alive, and how many. The compiler drops what a rule ignores.
typedef struct {
  u32 left, centre, right;
  u32 ones, twos;
} Row;

FUNCTION Row row_of(u32 left, u32 centre, u32 right) {
  const Row row = {left, centre, right, PARITY(left, centre, right), MAJORITY(left, centre, right)};
  return row;
}
