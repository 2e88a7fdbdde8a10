#include "service/handle_store.h"

#include "base/errors.h"
#include "base/testing.h"

namespace quern::service {
namespace {

constexpr Collection<int> kNumbers{"numbers"};
constexpr Collection<std::string> kWords{"words"};

class HandleStoreTest : public testing::Test {
 protected:
  absl::StatusOr<std::string> Add(int value) {
    return store.Add(kNumbers, std::make_shared<int>(value));
  }

  absl::Time now;
  HandleStore store{
      {.max_handles = 2, .idle_timeout = absl::Minutes(10), .now = [this] { return now; }}};
};

TEST_F(HandleStoreTest, DataOutlivesItsHandleWhileInUse) {
  const std::string handle = Unwrap(Add(7));
  EXPECT_THAT(handle, testing::MatchesRegex("numbers/[0-9a-f]{32}"));
  const std::shared_ptr<const int> in_use = Unwrap(store.Get(kNumbers, handle));
  Unwrap(store.Delete(handle));
  EXPECT_EQ(*in_use, 7);
  EXPECT_EQ(in_use.use_count(), 1);
  EXPECT_EQ(ReasonOf(store.Get(kNumbers, handle).status()), "UNKNOWN_HANDLE");
  EXPECT_EQ(ReasonOf(store.Delete(handle)), "UNKNOWN_HANDLE");
}

TEST_F(HandleStoreTest, RefusesAHandleOfAnotherKind) {
  EXPECT_THAT(store.Get(kWords, Unwrap(Add(7))), IsInvalid("does not start with \"words/\""));
}

TEST_F(HandleStoreTest, IdleHandlesExpireAndMakeRoom) {
  const std::string used = Unwrap(Add(1));
  const std::string idle = Unwrap(Add(2));
  EXPECT_EQ(ReasonOf(Add(3).status()), "STORE_FULL");
  now += absl::Minutes(9);
  Unwrap(store.Get(kNumbers, used));
  now += absl::Minutes(9);
  store.ExpireIdle();
  EXPECT_TRUE(store.Get(kNumbers, used).ok());
  EXPECT_THAT(store.Get(kNumbers, idle),
              FailsWith(absl::StatusCode::kNotFound, "after 10m unused"));
  EXPECT_TRUE(Add(3).ok());
}

}  // namespace
}  // namespace quern::service
