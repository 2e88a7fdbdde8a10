#include "backends/program_cache.h"

#include <fstream>
#include <thread>

#include "base/testing.h"

namespace quern {
namespace {

namespace fs = std::filesystem;

struct FakeProgram : Program {
  explicit FakeProgram(std::string binary) : binary(std::move(binary)) {}
  std::string binary;
};

// Its binaries start with its version, and it loads no others.
class FakeCompiler : public Compiler {
 public:
  FakeCompiler(std::string identity, std::string version)
      : identity_(std::move(identity)), version_(std::move(version)) {}

  std::string Identity() const override { return identity_; }
  absl::StatusOr<std::string> Compile(const std::string& source) override {
    return version_ + source;
  }
  absl::StatusOr<std::shared_ptr<Program>> Load(const std::string& binary) override {
    if (!binary.starts_with(version_)) return absl::InternalError("foreign binary");
    return std::make_shared<FakeProgram>(binary);
  }

 private:
  std::string identity_;
  std::string version_;
};

class ProgramCacheTest : public testing::Test {
 protected:
  ProgramCacheTest() { fs::remove_all(options.folder); }

  ProgramCache NewCache(const std::string& identity = "gpu", const std::string& version = "v1:") {
    return {std::make_unique<FakeCompiler>(identity, version), options};
  }

  static std::string Binary(ProgramCache& cache, const ProgramSource& source) {
    return dynamic_cast<FakeProgram&>(*Unwrap(cache.Get(source))).binary;
  }

  void Store(const ProgramSource& source) {
    ProgramCache cache = NewCache();
    Unwrap(cache.Get(source));
  }

  ProgramCache::Options options{.folder = fs::path(testing::TempDir()) / "programs"};
};

TEST_F(ProgramCacheTest, CompilesOnceForManyThreadsAndLaterProcesses) {
  ProgramCache first = NewCache();
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) thread = std::jthread([&] { Binary(first, {"a"}); });
  }
  EXPECT_EQ(first.counters().compilations, 1);
  EXPECT_EQ(first.counters().memory_hits, 7);

  ProgramCache later = NewCache();
  EXPECT_EQ(Binary(later, {"a"}), "v1:a");
  EXPECT_EQ(later.counters().disk_hits, 1);
  EXPECT_EQ(later.counters().compilations, 0);
}

TEST_F(ProgramCacheTest, KeysOnSourceDefinesAndCompiler) {
  Store({"a"});
  ProgramCache cache = NewCache();
  EXPECT_EQ(Binary(cache, {"b"}), "v1:b");
  EXPECT_EQ(Binary(cache, {"a", {{"N", 2}}}), "v1:#define N 2\na");
  ProgramCache other = NewCache("another gpu");
  Binary(other, {"a"});
  EXPECT_EQ(other.counters().compilations, 1);
}

TEST_F(ProgramCacheTest, RebuildsADamagedEntry) {
  Store({"a"});
  const fs::path file = *fs::directory_iterator(options.folder);
  for (const uintmax_t size : {fs::file_size(file) - 1, fs::file_size(file) + 1, uintmax_t{0}}) {
    fs::resize_file(file, size);
    ProgramCache cache = NewCache();
    EXPECT_EQ(Binary(cache, {"a"}), "v1:a");
    EXPECT_EQ(cache.counters().compilations, 1);
  }
  ProgramCache repaired = NewCache();
  Binary(repaired, {"a"});
  EXPECT_EQ(repaired.counters().disk_hits, 1);
}

TEST_F(ProgramCacheTest, RebuildsAnEntryThatTheDriverRefuses) {
  Store({"a"});
  ProgramCache cache = NewCache("gpu", "v2:");
  EXPECT_EQ(Binary(cache, {"a"}), "v2:a");
}

TEST_F(ProgramCacheTest, WorksWhenTheFolderCannotBeMade) {
  std::ofstream(options.folder) << "a file is in the way";
  ProgramCache cache = NewCache();
  EXPECT_EQ(Binary(cache, {"a"}), "v1:a");
}

TEST_F(ProgramCacheTest, StaysWithinItsLimits) {
  options.max_loaded_programs = 2;
  options.max_disk_bytes = 80;
  ProgramCache cache = NewCache();
  for (const char* text : {"a", "b", "a", "c", "a", "b"}) Binary(cache, {text});
  EXPECT_EQ(cache.counters().memory_hits, 2);
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(options.folder)), 2);
}

}  // namespace
}  // namespace quern
