#include <list>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/errors.h"
#include "base/memory_budget.h"
#include "base/testing.h"
#include "base/work_context.h"

namespace quern {
namespace {

constexpr size_t kLimit = 8 << 20;

class HeapTest : public testing::Test, Yielder {
 protected:
  HeapTest() { HostMemory().SetLimit(kLimit); }

  // Returns the reason with which the work ends.
  std::string AsWork(absl::FunctionRef<void()> work) {
    MemoryMeter meter("ann");
    const WorkScope scope({&meter, this});
    return ReasonOf(CatchExceptions([&] { return work(), absl::OkStatus(); }));
  }

  const size_t before = HostMemory().allocated();

 private:
  absl::Status Yield() override { return absl::OkStatus(); }
  absl::Status YieldWhileWaiting() override { return absl::OkStatus(); }
  std::chrono::nanoseconds paused() const override { return {}; }
};

TEST_F(HeapTest, ALargeBlockIsRefusedAtOnce) {
  std::vector<char> bytes;
  EXPECT_EQ(AsWork([&] { bytes.resize(kLimit + 1); }), "OUT_OF_MEMORY");
  EXPECT_EQ(HostMemory().allocated(), before);
}

TEST_F(HeapTest, SmallBlocksAreRefusedAtTheNextYield) {
  std::list<std::string> lines;
  const auto grow = [&] {
    for (; true; YieldAfter()) lines.emplace_back(1000, 'x');
  };
  EXPECT_EQ(AsWork(grow), "OUT_OF_MEMORY");
  EXPECT_NEAR(HostMemory().allocated(), kLimit, 300'000);
  lines.clear();
  EXPECT_EQ(HostMemory().allocated(), before);
}

// Abseil promises nothing after an exception, and parsers fill such maps.
TEST_F(HeapTest, AHashMapThatCannotGrowIsDestroyedWhole) {
  const auto grow = [] {
    absl::flat_hash_map<std::string, int> map;
    for (int i = 0; true; ++i) map[std::to_string(i) + "a key that is on the heap"] = i;
  };
  EXPECT_EQ(AsWork(grow), "OUT_OF_MEMORY");
  EXPECT_EQ(HostMemory().allocated(), before);
}

TEST_F(HeapTest, WhatOutlivesTheWorkStaysChargedUntilAnyThreadFreesIt) {
  struct alignas(128) Block {
    std::array<char, 1 << 20> bytes;
  };
  std::unique_ptr<Block> kept;
  EXPECT_EQ(AsWork([&] { kept = std::make_unique<Block>(); }), "OK");
  EXPECT_EQ(reinterpret_cast<uintptr_t>(kept.get()) % alignof(Block), 0);
  EXPECT_NEAR(HostMemory().HeldByIdentity()["ann"], before + sizeof(Block), 8192);
  std::jthread([&] { kept.reset(); }).join();
  EXPECT_EQ(HostMemory().allocated(), before);
}

}  // namespace
}  // namespace quern
