#include "service/rpc/likelihood_session/session_commands.h"

#include "service/rpc/common/testing.h"

namespace quern::service {
namespace {

namespace session = likelihood::session;

TEST(SessionCommands, AnIndexOfZeroIsNotAMissingOne) {
  const auto scale_of = [](const std::string& text) {
    const auto command = ParseText<v1::SessionCommand>(text);
    return std::get<session::GetPartials>(Unwrap(ReadCommand(command))).scale;
  };
  EXPECT_EQ(scale_of("get_partials { scale: 0 }"), 0);
  EXPECT_EQ(scale_of("get_partials {}"), session::kNoIndex);
  EXPECT_THAT(ReadCommand({}), IsInvalid("it is empty"));
}

TEST(SessionCommands, AnswersAreForTheCommandsThatRanAndAskedForOne) {
  const auto request = ParseText<v1::RunSessionRequest>(R"(
      commands { set_scales {} }
      commands { integrate { terms { partition: 0 } terms { partition: 1 } } }
      commands { get_scales {} }
      commands { get_sites {} })");
  v1::RunSessionResponse response;
  response.set_command_count(3);
  WriteAnswers(request, {{-1, 2, 3, -10, 20, 30}, {7}}, response);
  ASSERT_EQ(response.answers_size(), 2);
  EXPECT_EQ(response.answers(0).total().log_likelihood(), -11);
  EXPECT_EQ(response.answers(0).partitions(1).second_derivative(), 30);
  EXPECT_THAT(response.answers(1).values(), testing::ElementsAre(7));
}

}  // namespace
}  // namespace quern::service
