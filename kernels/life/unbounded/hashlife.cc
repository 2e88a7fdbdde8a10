// A square of level k determines its centre 2^(k-2) generations later, which HashLife calls its
// result. To find it, take the results of the nine overlapping squares of level k-1, join those
// into four squares, and take their results. For a shorter step, the nine give their centres
// without being stepped.
//
// The recursion uses an explicit stack, so that it can pause at almost any point, and garbage can
// be collected in the middle of a step.
//
// Any number of generations is a sum of steps of 2^e. The steps start at 1 and double while they
// are cheap. That costs next to nothing, since a larger step would begin with the same work, and it
// gives progress to report and a recent generation to save.

#include "kernels/life/unbounded/hashlife.h"

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "kernels/life/simd/patch.h"

namespace quern::life {
namespace {

constexpr int kBaseLevel = kLeafLevel + 1;
constexpr SquareId kUnknown = NodeStore::kUnknown;

// Calls of RunTopFrame between checks of the clock and of free memory.
constexpr size_t kCallsPerBatch = 64;
constexpr size_t kSquaresPerCall = 32;  // The most squares that one call can add.
constexpr uint64_t kCheapStepCalls = 1 << 24;

// A node whose result is being computed.
struct StackFrame {
  static constexpr int kFirstParts = 9;
  static constexpr int kParts = kFirstParts + 4;

  SquareId node;
  int level;
  int done;
  // Nine overlapping squares and then four joined ones. The first `done` have been replaced by
  // their results, which are a level lower.
  std::array<SquareId, kParts> parts;
};

class HashLifeSimulation final : public Simulation {
 public:
  HashLifeSimulation(std::shared_ptr<const CpuRule> rule, size_t max_bytes)
      : cpu_rule_(std::move(rule)), max_bytes_(max_bytes), store_(cpu_rule_->planes, max_bytes) {}

  Algorithm algorithm() const override { return Algorithm::kHashLife; }

  void Clear() override {
    store_ = NodeStore(cpu_rule_->planes, max_bytes_);
    stack_.clear();
    root_ = {};
  }

 private:
  absl::Status Import(const Board& board) override {
    ASSIGN_OR_RETURN(const Tree tree, board.AsTree());
    rule_ = board.rule;
    stack_.clear();
    max_exponent_ = 0;
    stepped_ = 0;
    return WithGarbageCollection([&]() -> absl::Status {
      ASSIGN_OR_RETURN(root_, tree.AddTo(store_));
      return absl::OkStatus();
    });
  }

  absl::StatusOr<Board> Export() override {
    RETURN_IF_ERROR(WithGarbageCollection([&] { return store_.Reserve(root_.level); }));
    ASSIGN_OR_RETURN(Tree tree, Tree::Of(store_, root_));
    return Board{rule_, generation(), std::move(tree)};
  }

  absl::Status Advance(const mpz_class& goal, Clock::time_point deadline,
                       mpz_class& generation) override {
    do {
      if (root_.id == 0) {
        generation = goal;
      } else if (stack_.empty()) {
        RETURN_IF_ERROR(WithGarbageCollection([&] { return StartStep(goal - generation); }));
      } else {
        RETURN_IF_ERROR(WithGarbageCollection(
            [&] { return store_.Reserve(kCallsPerBatch * kSquaresPerCall); }));
        for (size_t call = 0; call < kCallsPerBatch && !stack_.empty(); ++call) RunTopFrame();
        calls_ += kCallsPerBatch;
        if (stack_.empty()) generation += FinishStep();
      }
    } while (generation < goal && Clock::now() < deadline);
    return absl::OkStatus();
  }

  // Runs `allocate`, collecting garbage and trying again if it fails. Memoised results are dropped
  // only if keeping them leaves too little room.
  absl::Status WithGarbageCollection(absl::FunctionRef<absl::Status()> allocate) {
    if (allocate().ok()) return absl::OkStatus();
    const auto roots = [&](absl::FunctionRef<void(SquareId&, int)> visit) {
      visit(root_.id, root_.level);
      for (StackFrame& frame : stack_) {
        visit(frame.node, frame.level);
        for (int i = 0; i < StackFrame::kParts; ++i) {
          visit(frame.parts[i], frame.level - (i < frame.done ? 2 : 1));
        }
      }
    };
    RETURN_IF_ERROR(store_.Collect(roots, /*keeps_results=*/true));
    if (store_.ReserveShare(1).ok() && allocate().ok()) return absl::OkStatus();
    RETURN_IF_ERROR(store_.Collect(roots, /*keeps_results=*/false));
    absl::Status status = store_.ReserveShare(0.25);
    if (status.ok()) status = allocate();
    return status.ok() ? status : WithContext(status, "allow it more, or use another engine");
  }

  absl::Status StartStep(const mpz_class& generations) {
    is_odd_ = rule_.transition.alternates() && BitOf(generation(), 0) == 1;
    exponent_ = is_odd_ ? 0 : std::min<int>(max_exponent_, BitWidth(generations) - 1);
    short_step_ = 2 * exponent_ + is_odd_;
    calls_ = 0;
    // Pads until the pattern fills at most half of the result's side, so that it cannot grow out of
    // it.
    ASSIGN_OR_RETURN(Square padded, store_.Trimmed(root_));
    for (const int level = std::max(padded.level + 2, exponent_ + 3); padded.level < level;) {
      ASSIGN_OR_RETURN(padded, store_.Padded(padded));
    }
    RETURN_IF_ERROR(store_.Reserve(kSquaresPerCall));
    Push(padded.id, padded.level);
    return absl::OkStatus();
  }

  // Returns the number of generations in the step.
  mpz_class FinishStep() {
    mpz_class generations = mpz_class(1) << exponent_;
    stepped_ += generations;
    if (exponent_ == max_exponent_ && calls_ < kCheapStepCalls && BitOf(stepped_, exponent_) == 0) {
      ++max_exponent_;
    }
    return generations;
  }

  bool TakesFullStep(int level) const { return level - 2 <= exponent_; }

  void Memoise(SquareId id, int level, SquareId result) {
    NodeStore::Node& node = store_.node(id);
    if (TakesFullStep(level)) {
      node.result = result;
    } else {
      node.short_result = result;
      node.short_step = short_step_;
    }
  }

  // The result of a square, or kUnknown if it needs a stack frame to compute.
  SquareId ResultOf(SquareId id, int level) {
    if (id == 0) return 0;
    const NodeStore::Node& node = store_.node(id);
    SquareId result = TakesFullStep(level)             ? node.result
                      : node.short_step == short_step_ ? node.short_result
                                                       : kUnknown;
    if (result == kUnknown && level == kBaseLevel) {
      result = MiddleOfLeaves(node.quadrants, TakesFullStep(level) ? kPatchHalo : 1 << exponent_);
      Memoise(id, level, result);
    }
    return result;
  }

  SquareId MiddleOfLeaves(const Quadrants& leaves, int generations) {
    LeafRows rows;
    StepLeaves(*cpu_rule_, {generations, is_odd_},
               {store_.leaf(leaves[0]), store_.leaf(leaves[1]), store_.leaf(leaves[2]),
                store_.leaf(leaves[3])},
               rows.data());
    return store_.AddLeaf(rows.data());
  }

  void Push(SquareId id, int level) {
    const Quadrants own = store_.node(id).quadrants;
    const Quadrants a = store_.node(own[0]).quadrants;
    const Quadrants b = store_.node(own[1]).quadrants;
    const Quadrants c = store_.node(own[2]).quadrants;
    const Quadrants d = store_.node(own[3]).quadrants;
    const Quadrants north = {a[1], b[0], a[3], b[2]};
    const Quadrants west = {a[2], a[3], c[0], c[1]};
    const Quadrants middle = {a[3], b[2], c[1], d[0]};
    const Quadrants east = {b[2], b[3], d[0], d[1]};
    const Quadrants south = {c[1], d[0], c[3], d[2]};
    if (TakesFullStep(level)) {
      const auto [n, w, m, e, s] =
          store_.JoinEach<5>({north, west, middle, east, south}, level - 1);
      stack_.push_back({id, level, 0, {own[0], n, own[1], w, m, e, own[2], s, own[3]}});
      return;
    }
    StackFrame frame{id, level, 0, {}};
    for (const Quadrants& part : {a, north, b, west, middle, east, c, south, d}) {
      frame.parts[frame.done++] = level - 1 == kBaseLevel
                                      ? MiddleOfLeaves(part, 0)
                                      : store_.Join(store_.CentreQuadrants(part), level - 2);
    }
    stack_.push_back(frame);
  }

  // Works on the top frame until it must push another, or is finished.
  void RunTopFrame() {
    StackFrame& frame = stack_.back();
    auto& [id, level, done, p] = frame;
    for (; done < StackFrame::kParts; ++done) {
      if (done == StackFrame::kFirstParts && p[done] == 0) {
        const Quadrants joined = store_.JoinEach<4>({{{p[0], p[1], p[3], p[4]},
                                                      {p[1], p[2], p[4], p[5]},
                                                      {p[3], p[4], p[6], p[7]},
                                                      {p[4], p[5], p[7], p[8]}}},
                                                    level - 1);
        std::ranges::copy(joined, &p[done]);
      }
      const SquareId result = ResultOf(p[done], level - 1);
      if (result == kUnknown) return Push(p[done], level - 1);
      p[done] = result;
    }
    const Square result = {store_.Join({p[9], p[10], p[11], p[12]}, level - 1), level - 1};
    Memoise(id, level, result.id);
    stack_.pop_back();
    if (stack_.empty()) {
      root_ = result;
    } else {
      stack_.back().parts[stack_.back().done++] = result.id;
    }
  }

  const std::shared_ptr<const CpuRule> cpu_rule_;
  const size_t max_bytes_;
  NodeStore store_;
  Rule rule_;
  Square root_;  // As it was when the step began.
  mpz_class stepped_;
  int max_exponent_ = 0;

  // The step in progress.
  int exponent_ = 0;
  bool is_odd_ = false;
  uint32_t short_step_ = 0;
  uint64_t calls_ = 0;
  std::vector<StackFrame> stack_;
};

}  // namespace

std::unique_ptr<Simulation> MakeHashLifeSimulation(std::shared_ptr<const CpuRule> rule,
                                                   size_t max_bytes) {
  return std::make_unique<HashLifeSimulation>(std::move(rule), max_bytes);
}

}  // namespace quern::life
