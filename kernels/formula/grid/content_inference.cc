#include "kernels/formula/grid/content_inference.h"

namespace quern::formula {
namespace {

using enum Content;

Content ContentOf(double cell) {
  return is_number(cell) ? kNumbers : is_text(cell) ? kAny : kAnyButText;
}

Content ContentOf(Grid& grid, const Rect& rect) {
  Content widest = kNumbers;
  int existing = 0;
  for (const auto& [id, column] : grid.ColumnsIn(rect)) {
    if (rect.top < column.start() && is_text(column.header)) return kAny;
    const bool overhangs = rect.top < column.start() || rect.bottom >= column.end();
    widest = Union(Union(widest, column.content), overhangs ? kMostlyNumbers : kNumbers);
    ++existing;
  }
  return existing < rect.width() ? Union(widest, kAnyButText) : widest;
}

Content ContentOf(const Node& call, std::span<const Content> earlier) {
  const auto widest = [&](size_t first, size_t end) {
    Content content = kMostlyNumbers;
    for (size_t i = first; i < end; ++i) content = Union(content, earlier[call.arguments[i]]);
    return content;
  };
  if (call.kind == Node::Kind::kMatrix) return widest(0, call.arguments.size());
  switch (call.function->result_type) {
    case Function::ResultType::kOfBranches:
      return widest(1, 3);
    case Function::ResultType::kOfArguments:
      return widest(0, call.arguments.size());
    case Function::ResultType::kOfFirstArgument:
      return widest(0, 1);
    case Function::ResultType::kAny:
      return kAny;
    case Function::ResultType::kNotText:
      return kAnyButText;
    case Function::ResultType::kNumber:
      break;
  }
  return kMostlyNumbers;
}

}  // namespace

std::vector<Content> InferContents(Grid& grid, const Group& group,
                                   absl::FunctionRef<bool(const Rect&)> is_unknown) {
  std::vector<Content> contents;
  for (const Node& node : group.formula.nodes) {
    if (node.kind == Node::Kind::kArea) {
      const Rect extent = group.Extent(node.area);
      contents.push_back(is_unknown(extent) ? kAny : ContentOf(grid, extent));
    } else if (node.kind == Node::Kind::kLiteral) {
      contents.push_back(ContentOf(node.literal.cell));
    } else {
      contents.push_back(node.kind == Node::Kind::kRow ? kNumbers : ContentOf(node, contents));
    }
  }
  return contents;
}

}  // namespace quern::formula
