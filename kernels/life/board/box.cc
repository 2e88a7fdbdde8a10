#include "kernels/life/board/box.h"

#include "absl/strings/str_cat.h"

namespace quern::life {

Box Intersection(const Box& a, const Box& b) {
  Box box{std::max(a.left, b.left), std::max(a.top, b.top)};
  box.width = std::min(a.right(), b.right()) - box.left;
  box.height = std::min(a.bottom(), b.bottom()) - box.top;
  return box.width > 0 && box.height > 0 ? box : Box();
}

Box Union(const Box& a, const Box& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  Box box{std::min(a.left, b.left), std::min(a.top, b.top)};
  box.width = std::max(a.right(), b.right()) - box.left;
  box.height = std::max(a.bottom(), b.bottom()) - box.top;
  return box;
}

Box Centred(int64_t width, int64_t height) { return {-(width / 2), -(height / 2), width, height}; }

Box SpanOf(const Grid& grid, Box box) {
  if (box.empty()) box = {0, 0, 1, 1};
  const Box whole = Centred(grid.x.size, grid.y.size);
  if (grid.x.size > 0) std::tie(box.left, box.width) = std::tie(whole.left, whole.width);
  if (grid.y.size > 0) std::tie(box.top, box.height) = std::tie(whole.top, whole.height);
  return box;
}

std::string Approximately(const mpz_class& number) {
  constexpr size_t kMaxDigits = 20;
  const std::string digits = mpz_class(abs(number)).get_str();
  if (digits.size() <= kMaxDigits) return number.get_str();
  return absl::StrCat(number < 0 ? "-" : "", digits.substr(0, 1), ".", digits.substr(1, 2), "e",
                      digits.size() - 1);
}

std::string Describe(const Box& box) {
  return absl::StrCat(Approximately(box.width), " by ", Approximately(box.height), " cells at (",
                      Approximately(box.left), ", ", Approximately(box.top), ")");
}

void PutInteger(ArchiveWriter& archive, const mpz_class& number) {
  archive.PutArray(number.get_str());
}

mpz_class GetInteger(ArchiveReader& archive) {
  mpz_class number;
  return number.set_str(archive.GetArray(), 10) == 0 ? number : 0;
}

void PutBox(ArchiveWriter& archive, const Box& box) {
  for (const mpz_class* number : {&box.left, &box.top, &box.width, &box.height}) {
    PutInteger(archive, *number);
  }
}

Box GetBox(ArchiveReader& archive) {
  return {GetInteger(archive), GetInteger(archive), GetInteger(archive), GetInteger(archive)};
}

}  // namespace quern::life
