#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/errors.h"
#include "kernels/formula/block_program.h"
#include "kernels/formula/evaluator.h"

namespace quern::formula {
namespace {

constexpr size_t kMaxTextBytes = size_t{2} << 30;

// Fills in the entries that cells [first, end) complete, given those of the cells before.
void ExtendPyramid(int fold, const ColumnView& column, Tally* pyramid, int64_t first, int64_t end) {
  const Tally* below = nullptr;
  for (int64_t items = column.length / FAN_OUT; (first /= FAN_OUT) < (end /= FAN_OUT);
       items /= FAN_OUT) {
    for (int64_t i = first; i < end; ++i) pyramid[i] = tally_above(fold, column.cells, below, i);
    below = std::exchange(pyramid, pyramid + items);
  }
}

class CpuEvaluator final : public Evaluator {
 public:
  CpuEvaluator(Cpu& cpu, Sheet& sheet, std::span<const Formula> formulas, const Stage& stage)
      : threads_(cpu.threads()), sheet_(sheet), is_recurrence_(stage.is_recurrence) {
    for (const size_t index : stage.formulas) members_.push_back({.formula = formulas[index]});
  }

  absl::Status Start() override {
    for (Member& member : members_) {
      ASSIGN_OR_RETURN(member.results, HostBuffer::Allocate(sheet_.rows * sizeof(double)));
      columns_[member.formula.column].view =
          view_of(member.results.As<double>().data(), sheet_.rows, blank());
    }
    for (Member& member : members_) {
      RETURN_IF_ERROR(FetchInputs(member.formula));
      if (sheet_.OrdersText(member.formula)) sheet_.texts->Rank();
      member.program.emplace(sheet_, member.formula, columns_);
      member.registers.resize(threads_.size());
    }
    return absl::OkStatus();
  }

  absl::Status Run(int64_t first, int64_t end) override {
    Member& leader = members_.front();
    const auto run_block = [&](size_t block, size_t worker) {
      const int64_t start = first + block * BlockProgram::kBlockRows;
      leader.program->Run(start, std::min<int64_t>(BlockProgram::kBlockRows, end - start),
                          leader.registers[worker], leader.results.As<double>().data());
    };
    const size_t blocks = DivideRoundingUp<size_t>(end - first, BlockProgram::kBlockRows);
    if (!is_recurrence_ && !leader.formula.BuildsText()) {
      // Neighbouring blocks go to one thread, so that its reads run on in long streams.
      constexpr size_t kBlocksAtOnce = 16;
      threads_.ParallelFor(DivideRoundingUp(blocks, kBlocksAtOnce), [&](size_t run, size_t worker) {
        for (size_t i = run * kBlocksAtOnce; i < std::min(blocks, (run + 1) * kBlocksAtOnce); ++i) {
          run_block(i, worker);
        }
      });
      return absl::OkStatus();
    }

    for (int64_t i = 0; i < (is_recurrence_ ? end - first : static_cast<int64_t>(blocks)); ++i) {
      is_recurrence_ ? RunRow(first + i) : run_block(i, 0);
      if (sheet_.texts->bytes() > kMaxTextBytes) {
        return InvalidInput("formula", absl::StrCat(leader.formula.name(), " builds more than ",
                                                    FormatBytes(kMaxTextBytes), " of text"));
      }
    }
    return absl::OkStatus();
  }

  void Finish() override {
    for (Member& member : members_) {
      sheet_.columns.at(member.formula.column).cells =
          std::make_shared<const ResidentData>(std::move(member.results));
    }
  }

 private:
  struct Member {
    const Formula& formula;
    HostBuffer results;
    std::optional<BlockProgram> program;
    std::vector<BlockProgram::Registers> registers;  // For each thread.
  };

  absl::Status FetchInputs(const Formula& formula) {
    for (const Area& area : formula.References()) {
      for (const auto& [index, column] : sheet_.ColumnsIn(area)) {
        if (columns_.contains(index)) continue;
        ASSIGN_OR_RETURN(const std::span<const double> cells, column.cells->OnHost<double>());
        columns_[index].view = view_of(cells.data(), column.length, column.header);
      }
    }
    for (const Node& node : formula.nodes) {
      for (const Node::Argument& argument : node.arguments) {
        if (argument.range && NeedsPyramid(*argument.range)) {
          RETURN_IF_ERROR(AddPyramids(*argument.range, node.function->fold));
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddPyramids(const Area& area, int fold) {
    for (const auto& [index, column] : sheet_.ColumnsIn(area)) {
      HostColumn& host = columns_.at(index);
      if (host.pyramids.contains(fold)) continue;
      HostBuffer& pyramid = host.pyramids[fold];
      ASSIGN_OR_RETURN(pyramid, HostBuffer::Allocate(PyramidSize(column.length) * sizeof(Tally)));
      // The stage's own columns have no cells yet; RunRow extends their pyramids.
      if (column.cells) {
        ExtendPyramid(fold, host.view, pyramid.As<Tally>().data(), 0, column.length);
      }
    }
    return absl::OkStatus();
  }

  void RunRow(int64_t index) {
    for (Member& member : members_) {
      member.program->Run(index, 1, member.registers.front(), member.results.As<double>().data());
      HostColumn& column = columns_.at(member.formula.column);
      for (auto& [fold, pyramid] : column.pyramids) {
        ExtendPyramid(fold, column.view, pyramid.As<Tally>().data(), index, index + 1);
      }
    }
  }

  ThreadPool& threads_;
  Sheet& sheet_;
  const bool is_recurrence_;
  std::vector<Member> members_;
  HostColumns columns_;
};

}  // namespace

std::unique_ptr<Evaluator> MakeCpuEvaluator(Cpu& cpu, Sheet& sheet,
                                            std::span<const Formula> formulas, const Stage& stage) {
  return std::make_unique<CpuEvaluator>(cpu, sheet, formulas, stage);
}

}  // namespace quern::formula
