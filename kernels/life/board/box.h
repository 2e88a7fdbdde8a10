#pragma once

// Points and rectangles with arbitrary-precision coordinates, and helpers for those integers.

#include <gmpxx.h>

#include <algorithm>
#include <string>

#include "base/archive.h"
#include "kernels/life/rules/grid.h"

namespace quern::life {

struct Point {
  mpz_class x;
  mpz_class y;
};

// A rectangle of cells. One with no cells is all 0.
struct Box {
  mpz_class left;
  mpz_class top;
  mpz_class width;
  mpz_class height;

  bool operator==(const Box&) const = default;

  bool empty() const { return width == 0; }
  // Exclusive edges.
  mpz_class right() const { return left + width; }
  mpz_class bottom() const { return top + height; }
  const mpz_class& longer_side() const { return std::max(width, height); }
};

Box Intersection(const Box& a, const Box& b);
Box Union(const Box& a, const Box& b);

// A rectangle centred on the origin as Golly does it, for grids and for patterns with no position.
Box Centred(int64_t width, int64_t height);

// Widens `box` to the whole grid along each finite axis.
Box SpanOf(const Grid& grid, Box box);

// Such as "3 by 4 cells at (0, -1)", with long numbers rounded.
std::string Describe(const Box& box);
std::string Approximately(const mpz_class& number);

inline size_t BitWidth(const mpz_class& number) {
  return number == 0 ? 0 : mpz_sizeinbase(number.get_mpz_t(), 2);
}

// Negative numbers count as two's complement.
inline int BitOf(const mpz_class& number, size_t bit) {
  return mpz_tstbit(number.get_mpz_t(), bit);
}

void PutInteger(ArchiveWriter& archive, const mpz_class& number);
mpz_class GetInteger(ArchiveReader& archive);
void PutBox(ArchiveWriter& archive, const Box& box);
Box GetBox(ArchiveReader& archive);

}  // namespace quern::life
