#include "clients/cpp/methods.h"

#include <memory>

#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/testing.h"
#include "google/protobuf/json/json.h"

namespace quern::client {
namespace {

using google::protobuf::Message;

TEST(IsIdempotent, AgreesWithTheCasesThatAllClientsShare) {
  const std::string cases = Unwrap(ReadFile("tests/clients/idempotency.txt"));
  int count = 0;
  for (const std::string_view line : absl::StrSplit(cases, '\n', absl::SkipEmpty())) {
    if (line.starts_with('#')) continue;
    const std::vector<std::string> words = absl::StrSplit(line, ' ', absl::SkipEmpty());
    const auto* type =
        google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(words[1]);
    ASSERT_NE(type, nullptr) << line;
    const std::unique_ptr<Message> request(
        google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
    const std::string_view json = line.substr(line.find('{'));
    ASSERT_TRUE(google::protobuf::json::JsonStringToMessage(json, request.get()).ok()) << line;
    EXPECT_EQ(IsIdempotent(*request), words[0] == "yes") << line;
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(Work, LeadsToItsRequestAndItsMethod) {
  v1::Work work;
  EXPECT_EQ(MutableRequestOf(work), nullptr);
  const Message* batch = work.mutable_step_batch();
  EXPECT_EQ(MutableRequestOf(work), batch);
  EXPECT_EQ(FindMethod(*batch->GetDescriptor())->full_name(), "quern.v1.LifeService.StepBatch");
}

}  // namespace
}  // namespace quern::client
