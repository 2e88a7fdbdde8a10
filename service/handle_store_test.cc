#include "service/handle_store.h"

#include "base/errors.h"
#include "base/testing.h"

namespace quern::service {
namespace {

class HandleStoreTest : public testing::Test {
 protected:
  absl::Status Add(const std::string& handle) {
    return store.Add("ann", handle, std::make_shared<int>(7));
  }

  absl::Time now;
  HandleStore store{
      {.max_handles = 3, .idle_timeout = absl::Minutes(10), .now = [this] { return now; }}};
};

TEST(Collection, HandlesAreLongAndRandom) {
  const AnyCollection numbers{"numbers"};
  EXPECT_THAT(numbers.NewHandle(), testing::MatchesRegex("numbers/[0-9a-f]{32}"));
  EXPECT_NE(numbers.NewHandle(), numbers.NewHandle());
  EXPECT_FALSE(numbers.Has("numbers2/1"));
}

TEST_F(HandleStoreTest, DataOutlivesItsHandleWhileInUse) {
  Unwrap(Add("a"));
  const AnyData in_use = Unwrap(store.Get("ann", "a"));
  Unwrap(store.Delete("ann", "a"));
  EXPECT_EQ(*static_cast<const int*>(in_use.get()), 7);
  EXPECT_EQ(in_use.use_count(), 1);
  EXPECT_EQ(ReasonOf(store.Get("ann", "a").status()), "UNKNOWN_HANDLE");
  EXPECT_EQ(ReasonOf(store.Delete("ann", "a")), "UNKNOWN_HANDLE");
}

TEST_F(HandleStoreTest, AnotherOwnersHandleDoesNotExist) {
  const absl::Status before = store.Get("bob", "a").status();
  Unwrap(Add("a"));
  EXPECT_EQ(store.Get("bob", "a").status(), before);
  EXPECT_EQ(store.Delete("bob", "a"), before);
  EXPECT_TRUE(store.Get("ann", "a").ok());
}

TEST_F(HandleStoreTest, IdleHandlesExpireAndMakeRoom) {
  for (const char* handle : {"used", "held", "idle"}) Unwrap(Add(handle));
  EXPECT_EQ(ReasonOf(Add("more")), "STORE_FULL");
  const AnyData held = Unwrap(store.Get("ann", "held"));
  now += absl::Minutes(9);
  Unwrap(store.Get("ann", "used"));
  now += absl::Minutes(9);
  store.ExpireIdle();
  EXPECT_TRUE(store.Get("ann", "used").ok());
  EXPECT_TRUE(store.Get("ann", "held").ok());
  EXPECT_THAT(store.Get("ann", "idle"), FailsWith(absl::StatusCode::kNotFound, "after 10m unused"));
  EXPECT_TRUE(Add("more").ok());
}

TEST(HandleStore, OneOwnerCannotTakeEveryHandle) {
  HandleStore store({.max_handles = 4});
  for (const char* handle : {"a", "b", "c"}) Unwrap(store.Add("ann", handle, nullptr));
  EXPECT_THAT(store.Add("ann", "d", nullptr),
              FailsWith(absl::StatusCode::kResourceExhausted, "limit of 3 handles"));
  Unwrap(store.Add("bob", "a", nullptr));
  Unwrap(store.Delete("ann", "a"));
  Unwrap(store.Add("ann", "d", nullptr));
  EXPECT_EQ(store.CountByOwner()["ann"], 3);
}

}  // namespace
}  // namespace quern::service
