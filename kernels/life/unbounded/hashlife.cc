// A square of level k determines its middle 2^(k-2) generations on: its future. That is found from
// the futures of the nine squares of level k-1 that overlap in it, joined into four, and the
// futures of those. For a shorter step, the nine give their middles as they are.
//
// The recursion runs on a stack of its own, so that it can pause after any few squares, and garbage
// can be collected in the middle of a step.
//
// Any number of generations is a sum of steps of 2^e. The steps start at 1 and double while they
// are cheap, which costs next to nothing, since they are the first parts of a larger step anyway.
// That way there is progress to report and a recent generation to save.

#include "kernels/life/unbounded/hashlife.h"

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "kernels/life/simd/patch.h"

namespace quern::life {
namespace {

constexpr int kBaseLevel = kLeafLevel + 1;
constexpr SquareId kUnknown = NodeStore::kUnknown;

// Between looks at the clock and at the room that is left.
constexpr size_t kBatchMoves = 64;
constexpr size_t kSquaresPerMove = 32;  // At most.
constexpr uint64_t kCheapStepMoves = 1 << 24;

// A node whose future is being worked out.
struct Frame {
  static constexpr int kFirstParts = 9;
  static constexpr int kParts = kFirstParts + 4;

  SquareId node;
  int level;
  int done;
  // Those that are done have been replaced by their futures, which are a level lower.
  std::array<SquareId, kParts> parts;
};

class HashLifeSimulation final : public Simulation {
 public:
  HashLifeSimulation(std::shared_ptr<const CpuRule> rule, size_t max_bytes)
      : cpu_rule_(std::move(rule)), max_bytes_(max_bytes), store_(cpu_rule_->planes, max_bytes) {}

  Method method() const override { return Method::kHashLife; }

  void Clear() override {
    store_ = NodeStore(cpu_rule_->planes, max_bytes_);
    stack_.clear();
    root_ = {};
  }

 private:
  absl::Status Open(const Board& board) override {
    ASSIGN_OR_RETURN(const Tree tree, board.AsTree());
    rule_ = board.rule;
    stack_.clear();
    max_exponent_ = 0;
    stepped_ = 0;
    return Retrying([&]() -> absl::Status {
      ASSIGN_OR_RETURN(root_, tree.AddTo(store_));
      return absl::OkStatus();
    });
  }

  absl::StatusOr<Board> Pack() override {
    RETURN_IF_ERROR(Retrying([&] { return store_.Reserve(root_.level); }));
    ASSIGN_OR_RETURN(Tree tree, Tree::Of(store_, root_));
    return Board{rule_, generation(), std::move(tree)};
  }

  absl::Status Advance(const mpz_class& goal, Clock::time_point deadline,
                       mpz_class& generation) override {
    do {
      if (root_.id == 0) {
        generation = goal;
      } else if (stack_.empty()) {
        RETURN_IF_ERROR(Retrying([&] { return StartStep(goal - generation); }));
      } else {
        RETURN_IF_ERROR(Retrying([&] { return store_.Reserve(kBatchMoves * kSquaresPerMove); }));
        for (size_t move = 0; move < kBatchMoves && !stack_.empty(); ++move) Move();
        moves_ += kBatchMoves;
        if (stack_.empty()) generation += FinishStep();
      }
    } while (generation < goal && Clock::now() < deadline);
    return absl::OkStatus();
  }

  // Tries again after collecting garbage. What has been learnt is kept if that frees enough.
  absl::Status Retrying(absl::FunctionRef<absl::Status()> allocate) {
    if (allocate().ok()) return absl::OkStatus();
    const auto roots = [&](absl::FunctionRef<void(SquareId&, int)> visit) {
      visit(root_.id, root_.level);
      for (Frame& frame : stack_) {
        visit(frame.node, frame.level);
        for (int i = 0; i < Frame::kParts; ++i) {
          visit(frame.parts[i], frame.level - (i < frame.done ? 2 : 1));
        }
      }
    };
    RETURN_IF_ERROR(store_.Collect(roots, /*keeps_futures=*/true));
    if (store_.ReserveShare(1).ok() && allocate().ok()) return absl::OkStatus();
    RETURN_IF_ERROR(store_.Collect(roots, /*keeps_futures=*/false));
    absl::Status status = store_.ReserveShare(0.25);
    if (status.ok()) status = allocate();
    return status.ok() ? status : WithContext(status, "allow it more, or use another engine");
  }

  absl::Status StartStep(const mpz_class& generations) {
    is_odd_ = rule_.transition.alternates() && BitOf(generation(), 0) == 1;
    exponent_ = is_odd_ ? 0 : std::min<int>(max_exponent_, BitWidth(generations) - 1);
    short_step_ = 2 * exponent_ + is_odd_;
    moves_ = 0;
    // The pattern then fills at most half of the future's side, and cannot outgrow it.
    ASSIGN_OR_RETURN(Square padded, store_.Trimmed(root_));
    for (const int level = std::max(padded.level + 2, exponent_ + 3); padded.level < level;) {
      ASSIGN_OR_RETURN(padded, store_.Padded(padded));
    }
    RETURN_IF_ERROR(store_.Reserve(kSquaresPerMove));
    Push(padded.id, padded.level);
    return absl::OkStatus();
  }

  // Returns its generations.
  mpz_class FinishStep() {
    mpz_class generations = mpz_class(1) << exponent_;
    stepped_ += generations;
    if (exponent_ == max_exponent_ && moves_ < kCheapStepMoves && BitOf(stepped_, exponent_) == 0) {
      ++max_exponent_;
    }
    return generations;
  }

  bool GoesAllTheWay(int level) const { return level - 2 <= exponent_; }

  void Remember(SquareId id, int level, SquareId future) {
    NodeStore::Node& node = store_.node(id);
    if (GoesAllTheWay(level)) {
      node.future = future;
    } else {
      node.near_future = future;
      node.short_step = short_step_;
    }
  }

  // kUnknown if it takes a frame to find.
  SquareId FutureOf(SquareId id, int level) {
    if (id == 0) return 0;
    const NodeStore::Node& node = store_.node(id);
    SquareId future = GoesAllTheWay(level)             ? node.future
                      : node.short_step == short_step_ ? node.near_future
                                                       : kUnknown;
    if (future == kUnknown && level == kBaseLevel) {
      future = MiddleOfLeaves(node.quarters, GoesAllTheWay(level) ? kPatchHalo : 1 << exponent_);
      Remember(id, level, future);
    }
    return future;
  }

  SquareId MiddleOfLeaves(const Quarters& leaves, int generations) {
    LeafRows rows;
    StepLeaves(*cpu_rule_, {generations, is_odd_},
               {store_.leaf(leaves[0]), store_.leaf(leaves[1]), store_.leaf(leaves[2]),
                store_.leaf(leaves[3])},
               rows.data());
    return store_.AddLeaf(rows.data());
  }

  void Push(SquareId id, int level) {
    const Quarters own = store_.node(id).quarters;
    const Quarters a = store_.node(own[0]).quarters;
    const Quarters b = store_.node(own[1]).quarters;
    const Quarters c = store_.node(own[2]).quarters;
    const Quarters d = store_.node(own[3]).quarters;
    const Quarters north = {a[1], b[0], a[3], b[2]};
    const Quarters west = {a[2], a[3], c[0], c[1]};
    const Quarters middle = {a[3], b[2], c[1], d[0]};
    const Quarters east = {b[2], b[3], d[0], d[1]};
    const Quarters south = {c[1], d[0], c[3], d[2]};
    if (GoesAllTheWay(level)) {
      const auto [n, w, m, e, s] =
          store_.JoinEach<5>({north, west, middle, east, south}, level - 1);
      stack_.push_back({id, level, 0, {own[0], n, own[1], w, m, e, own[2], s, own[3]}});
      return;
    }
    Frame frame{id, level, 0, {}};
    for (const Quarters& part : {a, north, b, west, middle, east, c, south, d}) {
      frame.parts[frame.done++] = level - 1 == kBaseLevel
                                      ? MiddleOfLeaves(part, 0)
                                      : store_.Join(store_.Innermost(part), level - 2);
    }
    stack_.push_back(frame);
  }

  // Works on the top frame until it needs another, or is finished.
  void Move() {
    Frame& frame = stack_.back();
    auto& [id, level, done, p] = frame;
    for (; done < Frame::kParts; ++done) {
      if (done == Frame::kFirstParts && p[done] == 0) {
        const Quarters joined = store_.JoinEach<4>({{{p[0], p[1], p[3], p[4]},
                                                     {p[1], p[2], p[4], p[5]},
                                                     {p[3], p[4], p[6], p[7]},
                                                     {p[4], p[5], p[7], p[8]}}},
                                                   level - 1);
        std::ranges::copy(joined, &p[done]);
      }
      const SquareId future = FutureOf(p[done], level - 1);
      if (future == kUnknown) return Push(p[done], level - 1);
      p[done] = future;
    }
    const Square future = {store_.Join({p[9], p[10], p[11], p[12]}, level - 1), level - 1};
    Remember(id, level, future.id);
    stack_.pop_back();
    if (stack_.empty()) {
      root_ = future;
    } else {
      stack_.back().parts[stack_.back().done++] = future.id;
    }
  }

  const std::shared_ptr<const CpuRule> cpu_rule_;
  const size_t max_bytes_;
  NodeStore store_;
  Rule rule_;
  Square root_;  // As it was when the step began.
  mpz_class stepped_;
  int max_exponent_ = 0;

  // The step.
  int exponent_ = 0;
  bool is_odd_ = false;
  uint32_t short_step_ = 0;
  uint64_t moves_ = 0;
  std::vector<Frame> stack_;
};

}  // namespace

std::unique_ptr<Simulation> MakeHashLifeSimulation(std::shared_ptr<const CpuRule> rule,
                                                   size_t max_bytes) {
  return std::make_unique<HashLifeSimulation>(std::move(rule), max_bytes);
}

}  // namespace quern::life
