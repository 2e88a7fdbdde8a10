#include "clients/cli/npy.h"

#include "absl/strings/str_cat.h"
#include "base/testing.h"

namespace quern::cli {
namespace {

using std::string_literals::operator""s;

std::string Npy(std::string_view header, std::string_view elements) {
  return absl::StrCat("\x93NUMPY\x01\0"s, std::string{static_cast<char>(header.size()), 0}, header,
                      elements);
}

std::string Npy(std::string_view type, std::string_view shape, std::string_view elements) {
  return Npy(absl::StrCat("{'descr': ", type, ", 'fortran_order': False, 'shape': ", shape, "}"),
             elements);
}

TEST(Npy, ReadsHeadersOfOtherWriters) {
  const NpyArray array = Unwrap(ReadNpy(
      Npy("{\"shape\":(2L,1,2L),\"fortran_order\":True,\"descr\":\"<i1\"}\n", "\x01\x02\x03\xFF")));
  EXPECT_EQ(array.type, (NpyType{'i', 4}));
  EXPECT_THAT(array.shape, testing::ElementsAre(2, 1, 2));
  EXPECT_EQ(array.elements, "\1\0\0\0\3\0\0\0\2\0\0\0\xFF\xFF\xFF\xFF"s);
}

TEST(Npy, ReadsWhatItWrites) {
  const NpyArray array = Unwrap(ReadNpy(NpyHeader({'u', 4}, 2) + "abcdefgh"));
  EXPECT_EQ(array.type, (NpyType{'u', 4}));
  EXPECT_EQ(array.elements, "abcdefgh");
}

TEST(Npy, RefusesWhatCannotBeRight) {
  EXPECT_THAT(ReadNpy("12345678"), IsInvalid("does not begin as a .npy file"));
  EXPECT_THAT(ReadNpy("\x93NUMPY\x04\0zzzz"s), IsInvalid("version 4.0"));
  EXPECT_THAT(ReadNpy(Npy("'<f4'", "(2,)", "abcd")), IsInvalid("cut short"));
  EXPECT_THAT(ReadNpy(Npy("'<f4'", "()", "abcde")), IsInvalid("one array in each file"));
  EXPECT_THAT(ReadNpy(Npy("'=f4'", "()", "abcd")), IsInvalid("no byte order"));
  EXPECT_THAT(ReadNpy(Npy("'<c8'", "(0,)", "")), IsInvalid("holds \"<c8\""));
  EXPECT_THAT(ReadNpy(Npy("[('a', '<f4')]", "(0,)", "")), IsInvalid("records"));
  EXPECT_THAT(ReadNpy(Npy("'<f4'", "(-1,)", "")), IsInvalid("damaged"));
  EXPECT_THAT(ReadNpy(Npy("'<f4'", "(4294967296, 4294967296)", "")), IsInvalid("2^31 elements"));
  EXPECT_THAT(ReadNpy(Npy("{'descr': '<f4', 'shape': ()}", "abcd")), IsInvalid("damaged"));
  const std::string whole = NpyHeader({'f', 4}, 1) + "abcd";
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(ReadNpy(whole.substr(0, size)).ok()) << size;
  }
}

}  // namespace
}  // namespace quern::cli
