#include "backends/cpu/thread_pool.h"

#include <latch>

#include "base/testing.h"

namespace quern {
namespace {

TEST(ThreadPool, VisitsEachIndexOnceFromCompetingCallers) {
  ThreadPool pool(4);
  const auto run_loops = [&] {
    for (size_t count = 0; count < 300; ++count) {
      std::vector<int> visits(count);
      pool.ParallelFor(count, [&](size_t index, size_t) { ++visits[index]; });
      EXPECT_THAT(visits, testing::Each(1));
    }
  };
  const std::jthread other(run_loops);
  run_loops();
}

TEST(ThreadPool, GivesEachThreadItsOwnWorkerNumber) {
  ThreadPool pool(3);
  std::latch all_running(3);
  std::vector<size_t> workers(3);
  pool.ParallelFor(3, [&](size_t index, size_t worker) {
    workers[index] = worker;
    all_running.arrive_and_wait();
  });
  EXPECT_THAT(workers, testing::UnorderedElementsAre(0, 1, 2));
}

TEST(ThreadPool, PassesAHelpersExceptionToTheCaller) {
  ThreadPool pool(2);
  std::latch both_running(2);
  const auto body = [&](size_t, size_t worker) {
    both_running.arrive_and_wait();
    if (worker == 1) throw std::bad_alloc();
  };
  EXPECT_THROW(pool.ParallelFor(2, body), std::bad_alloc);
}

}  // namespace
}  // namespace quern
