#include "clients/cpp/client.h"

#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "base/testing.h"
#include "clients/cpp/big_integer.h"
#include "google/protobuf/text_format.h"

namespace quern::client {
namespace {

template <typename Message>
Message Proto(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

class ClientTest : public testing::TestWithParam<std::string> {
 protected:
  template <typename Message>
  static Message Request(const std::string& text) {
    return Proto<Message>("device: '" + GetParam() + "' " + text);
  }

  const Client client = Unwrap(Client::StartLocal(
      {"service/quernd", {"--shared-memory", "--state-dir=" + testing::TempDir()}}));
};

INSTANTIATE_TEST_SUITE_P(Devices, ClientTest, testing::Values("cpu", "opencl:0"));

TEST_P(ClientTest, AStreamAnswersInOrderAndOutlivesABadBatch) {
  constexpr int kBatches = 60;
  const auto length_of = [](int batch) { return batch == 7 ? -1 : 0.01 * (batch + 1); };
  int sent = 0;
  int received = 0;
  const auto next = [&]() -> std::optional<v1::ComputeLikelihoodRequest> {
    if (sent == kBatches) return std::nullopt;
    auto batch =
        Request<v1::ComputeLikelihoodRequest>(R"(model: 'JC' alignment {text: '>a\nA\n>b\nA'})");
    // Their sizes differ, so they finish out of order.
    for (int tree = 0; tree <= sent % 3 * 200; ++tree) {
      *batch.mutable_trees()->mutable_text() += "(a:0,b:" + std::to_string(length_of(sent)) + ");";
    }
    ++sent;
    return batch;
  };
  Unwrap(client.StreamLikelihoods(next, [&](absl::StatusOr<v1::ComputeLikelihoodResponse> answer) {
    const double length = length_of(received++);
    if (length < 0) {
      EXPECT_EQ(ReasonOf(answer.status()), "INVALID_TREE");
    } else {
      EXPECT_NEAR(Unwrap(std::move(answer)).results(0).log_likelihood(),
                  std::log((1 + 3 * std::exp(-4 * length / 3)) / 16), 1e-12);
    }
    return absl::OkStatus();
  }));
  EXPECT_EQ(received, kBatches);

  sent = 0;
  EXPECT_EQ(
      client.StreamLikelihoods(next, [](const auto&) { return absl::AbortedError("enough"); }),
      absl::AbortedError("enough"));
}

TEST_P(ClientTest, AResidentAlignmentServesManyTreesUntilItsHandleGoes) {
  auto request =
      Request<v1::ComputeLikelihoodRequest>("model: 'JC' trees {text: '(a:0,b:0);(a:99,b:99);'}");
  {
    const Handle alignment =
        client.Adopt(Unwrap(client.CreateAlignment(Proto<v1::CreateAlignmentRequest>(
                                R"(alignment {text: '>a\nAC\n>b\nAC'})")))
                         .handle());
    request.set_alignment_handle(alignment.name());
    const v1::ComputeLikelihoodResponse response = Unwrap(client.ComputeLikelihood(request));
    EXPECT_NEAR(response.results(0).log_likelihood(), 2 * std::log(0.25), 1e-12);
    EXPECT_NEAR(response.results(1).log_likelihood(), 4 * std::log(0.25), 1e-12);
    EXPECT_EQ(response.execution().device(), GetParam());
  }
  EXPECT_EQ(ReasonOf(client.ComputeLikelihood(request).status()), "UNKNOWN_HANDLE");
}

TEST_P(ClientTest, ColumnsStayResidentBetweenCalls) {
  std::vector<double> numbers(300'000);  // More than one chunk.
  std::iota(numbers.begin(), numbers.end(), 0);
  const Handle input = Unwrap(client.UploadArray(numbers));
  const auto apply = [&](const Handle& column, const std::string& formula) {
    const auto request = Request<v1::EvaluateRequest>(
        "table {columns {array_handle: '" + column.name() +
        "'}} output_format: COLUMN_FORMAT_RESIDENT formulas: '" + formula + "'");
    return client.Adopt(Unwrap(client.Evaluate(request)).results(0).array_handle());
  };
  const Handle sums = apply(apply(input, "B2=2*A2+1"), "B2=SUM(A$2:A2)");
  for (double& number : numbers) number = (number + 1) * (number + 1);
  EXPECT_EQ(Unwrap(client.DownloadArray(sums.name())), numbers);
}

TEST_P(ClientTest, LargeArraysComeBackAsTheyWent) {
  const SharedSegment segment = Unwrap(SharedSegment::Create(100'000'004));  // Several parts.
  const std::span<int32_t> elements = segment.As<int32_t>().subspan(1);
  const auto counting = std::views::iota(-7, static_cast<int>(elements.size()) - 7);
  for (const SharedSegment* way : {&segment, static_cast<const SharedSegment*>(nullptr)}) {
    std::ranges::copy(counting, elements.begin());
    const Handle array = Unwrap(client.UploadArray(elements, {GetParam(), way}));
    std::ranges::fill(elements, 0);
    Unwrap(client.DownloadInto(array.name(), elements, way));
    EXPECT_TRUE(std::ranges::equal(elements, counting));
    EXPECT_FALSE(client.DownloadArray<float>(array.name()).ok());
    EXPECT_FALSE(client.DownloadInto(array.name(), elements.first(5), way).ok());
  }
}

TEST_P(ClientTest, TextsFromDifferentColumnsCompareByContent) {
  const v1::EvaluateResponse response = Unwrap(client.Evaluate(Request<v1::EvaluateRequest>(R"(
      table { columns { cells [{text: "x"}, {text: "Y"}, {error: "#n/a"}] }
              columns { cells [{text: "y"}, {text: "y"}] } }
      formulas: ["C2=A2=B2", "D2=B2"])")));
  EXPECT_FALSE(response.results(0).cells(0).logical());
  EXPECT_TRUE(response.results(0).cells(1).logical());
  EXPECT_EQ(response.results(0).cells(2).error(), "#N/A");
  EXPECT_EQ(response.results(1).cells(0).text(), "y");
}

TEST_P(ClientTest, LargePatternsTravelInChunksAndBoardsCanBeKept) {
  const v1::StepResponse soup = Unwrap(
      client.Step(Request<v1::StepRequest>("random {seed: 1} rule: 'B3/S23:T4000,4000' "
                                           "output_format: PATTERN_FORMAT_RLE keep_board: true")));
  ASSERT_GT(soup.pattern().text().size(), 8 << 20);

  auto request = Request<v1::StepRequest>("generations: '3'");
  *request.mutable_pattern() = soup.pattern();
  const v1::StepResponse from_file = Unwrap(client.Step(request));
  request.set_board_handle(soup.board_handle());
  request.set_device("cpu");
  EXPECT_EQ(Unwrap(client.Step(request)).population(), from_file.population());
  EXPECT_NE(from_file.population(), soup.population());
}

TEST_P(ClientTest, ATimeoutEndsAnEndlessCall) {
  const auto request = Request<v1::VerifyRequest>("start: '2^71' end: '2^71+2^90' step_limit: 299");
  EXPECT_EQ(client.WithTimeout(absl::Milliseconds(50)).Verify(request).status().code(),
            absl::StatusCode::kDeadlineExceeded);
  EXPECT_EQ(Unwrap(client.Verify(Request<v1::VerifyRequest>("start: '27' end: '28'")))
                .glide_peak()
                .value(),
            "9232");
}

class OneDaemon : public testing::Test {
 protected:
  const Client client = Unwrap(Client::StartLocal({"service/quernd", {"--backends=cpu"}}));
};

TEST_F(OneDaemon, AnErrorSaysWhereTheInputIsWrong) {
  const ErrorDetails details = DetailsOf(
      client
          .ComputeLikelihood(Proto<v1::ComputeLikelihoodRequest>(
              R"(model: 'JC' alignment {text: '>a\nA\n>b\nA'} trees {text: '(a:1,\nb:x);'})"))
          .status());
  EXPECT_EQ(details.reason, "INVALID_TREE");
  EXPECT_EQ(details.metadata, (std::map<std::string, std::string>{{"line", "2"}, {"column", "3"}}));
  EXPECT_EQ(details.retry_delay, std::nullopt);
}

TEST_F(OneDaemon, AStreamTakesABatchThatIsLargerThanAMessage) {
  auto batch = Proto<v1::ComputeLikelihoodRequest>(
      R"(model: 'JC' alignment {text: '>a\nA\n>b\nA'} trees {text: '(a:0,b:0);'})");
  batch.mutable_alignment()->mutable_text()->append(65 << 20, '\n');
  std::optional unsent(std::move(batch));
  std::vector<double> answers;
  Unwrap(client.StreamLikelihoods([&] { return std::exchange(unsent, std::nullopt); },
                                  [&](const auto& answer) {
                                    if (answer.ok())
                                      answers.push_back(answer->results(0).log_likelihood());
                                    return answer.status();
                                  }));
  EXPECT_THAT(answers, testing::ElementsAre(testing::DoubleNear(std::log(0.25), 1e-12)));
}

TEST_F(OneDaemon, PackedColumnsMayAddUpToMoreThanAMessageAndComeBackAsData) {
  const auto million = [](double number) {
    const std::vector<double> numbers(1'000'000, number);
    return std::string(reinterpret_cast<const char*>(numbers.data()),
                       numbers.size() * sizeof number);
  };
  auto request =
      Proto<v1::EvaluateRequest>("formulas: 'K2=A2+J2' output_format: COLUMN_FORMAT_PACKED");
  for (int column = 0; column < 10; ++column) {
    request.mutable_table()->add_columns()->mutable_packed()->mutable_doubles()->set_data(
        million(4));
  }
  const v1::EvaluateResponse response = Unwrap(client.Evaluate(std::move(request)));
  EXPECT_TRUE(response.results(0).packed().doubles().data() == million(8));  // Valid UTF-8.
}

TEST_F(OneDaemon, AResponseHasOnlyItsOwnType) {
  const auto work = Proto<v1::Work>("scan {start: '27' end: '28'}");
  EXPECT_EQ(Unwrap(As<v1::ScanResponse>(client.Run(work))).delay().value(), "111");
  EXPECT_THAT(As<v1::StepResponse>(client.Run(work)), IsInvalid("is a quern.v1.ScanResponse"));
}

TEST(BigInteger, IsReadAndWrittenInPlainDecimal) {
  EXPECT_EQ(ToDecimal(-(mpz_class(1) << 64)), "-18446744073709551616");
  EXPECT_EQ(Unwrap(ToBigInteger("-18446744073709551616")), -(mpz_class(1) << 64));
  EXPECT_EQ(Unwrap(ToBigInteger("010")), 10);
  for (const char* bad : {"", "-", "1 2", "1-2", "0x1", "2^64"}) {
    EXPECT_THAT(ToBigInteger(bad), IsInvalid("not a decimal integer")) << bad;
  }
}

TEST(LocalDaemon, SaysWhyItDidNotStart) {
  EXPECT_THAT(Client::StartLocal({"no-such-quernd"}),
              FailsWith(absl::StatusCode::kNotFound, "no-such-quernd"));
  EXPECT_THAT(Client::StartLocal({"service/quernd", {"--no-such-flag"}}),
              FailsWith(absl::StatusCode::kUnavailable, "ended before it was ready"));
}

}  // namespace
}  // namespace quern::client
