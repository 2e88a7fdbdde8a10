// What a real daemon cannot be made to do on cue, against a fake that follows a script.

#include <grpcpp/generic/callback_generic_service.h>
#include <grpcpp/grpcpp.h>

#include <deque>
#include <mutex>

#include "base/files.h"
#include "base/testing.h"
#include "clients/cpp/client.h"
#include "google/protobuf/text_format.h"
#include "google/rpc/error_details.pb.h"

namespace quern::client {
namespace {

using absl::StatusCode;
using testing::SizeIs;

template <typename Message>
Message Proto(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

struct Reply {
  std::optional<std::string> message = "";  // Serialised, so by default an empty one.
  grpc::Status status;
};

Reply Answer(const Message& message) { return {message.SerializeAsString()}; }

Reply Outage() { return {std::nullopt, {grpc::UNAVAILABLE, "down"}}; }

Reply OutageAfter(const Message& message) { return {Answer(message).message, Outage().status}; }

Reply Refusal(int seconds = 0) {
  google::rpc::RetryInfo retry;
  retry.mutable_retry_delay()->set_seconds(seconds);
  google::rpc::Status details;
  details.add_details()->PackFrom(retry);
  return {std::nullopt, {grpc::RESOURCE_EXHAUSTED, "busy", details.SerializeAsString()}};
}

// Reads the first message of a call of any method, and gives the next reply. The last one stays.
class FakeDaemon : public grpc::CallbackGenericService {
 public:
  struct ReceivedCall {
    std::string authorization;
    std::string request;
  };

  explicit FakeDaemon(std::deque<Reply> replies = {Reply()}) : replies_(std::move(replies)) {}

  std::string address() const { return absl::StrCat("127.0.0.1:", port_); }

  // With a retry period that no busy machine uses up.
  Client Connect() const { return Client::Connect(address()).WithRetriesFor(absl::Minutes(10)); }

  std::vector<ReceivedCall> calls() {
    const std::scoped_lock lock(mutex_);
    return calls_;
  }

 private:
  struct Exchange : grpc::ServerGenericBidiReactor {
    Exchange(FakeDaemon& owner, std::string authorization)
        : owner(owner), authorization(std::move(authorization)) {
      StartRead(&buffer);
    }

    void OnReadDone(bool /*ok*/) override {
      grpc::Slice bytes;
      EXPECT_TRUE(buffer.DumpToSingleSlice(&bytes).ok());
      const Reply reply = owner.ReplyTo({authorization, {bytes.begin(), bytes.end()}});
      if (!reply.message) return Finish(reply.status);
      bytes = grpc::Slice(*reply.message);
      buffer = grpc::ByteBuffer(&bytes, 1);
      StartWriteAndFinish(&buffer, {}, reply.status);
    }

    void OnDone() override { delete this; }

    FakeDaemon& owner;
    std::string authorization;
    grpc::ByteBuffer buffer;
  };

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    const auto found = context->client_metadata().find("authorization");
    if (found == context->client_metadata().end()) return new Exchange(*this, "");
    return new Exchange(*this, {found->second.begin(), found->second.end()});
  }

  Reply ReplyTo(ReceivedCall call) {
    const std::scoped_lock lock(mutex_);
    calls_.push_back(std::move(call));
    Reply reply = replies_.front();
    if (replies_.size() > 1) replies_.pop_front();
    return reply;
  }

  std::mutex mutex_;
  std::deque<Reply> replies_;
  std::vector<ReceivedCall> calls_;
  int port_ = 0;
  const std::unique_ptr<grpc::Server> server_ =
      grpc::ServerBuilder()
          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port_)
          .RegisterCallbackGenericService(this)
          .BuildAndStart();
};

TEST(Retries, OutlastAnOutageOnlyForIdempotentWork) {
  const std::map<std::string, bool> is_idempotent = {
      {"scan {}", true},
      {"step {}", true},
      {"step {keep_board: true}", false},
      {"step {board_handle: 'boards/1'}", false},
      {"evaluate {}", true},
      {"evaluate {keep: true}", false},
      {"evaluate {output_format: COLUMN_FORMAT_RESIDENT}", false},
      {"run_steps {}", true},
      {"run_steps {keep: 'y'}", false}};
  v1::RunWithProgressResponse end;
  end.mutable_response()->PackFrom(v1::ScanResponse());
  for (const auto& [text, expected] : is_idempotent) {
    const auto work = Proto<v1::Work>(text);
    EXPECT_EQ(FakeDaemon({Outage(), Reply()}).Connect().Run(work).ok(), expected) << text;
    EXPECT_EQ(FakeDaemon({Outage(), Answer(end)}).Connect().Run(work, [](const auto&) {}).ok(),
              expected)
        << text;
  }
}

TEST(Retries, MakeAHandleAfterARefusalButNotAfterAnOutage) {
  FakeDaemon daemon({Refusal(), Refusal(), Outage()});
  EXPECT_THAT(daemon.Connect().CreateAlignment({}), FailsWith(StatusCode::kUnavailable, "down"));
  EXPECT_THAT(daemon.calls(), SizeIs(3));
}

TEST(Retries, SendAnUploadAgainFromItsStart) {
  FakeDaemon daemon({Refusal(), Outage()});
  EXPECT_THAT(daemon.Connect().UploadFile("bytes"), FailsWith(StatusCode::kUnavailable, "down"));
  ASSERT_THAT(daemon.calls(), SizeIs(2));
  EXPECT_EQ(daemon.calls()[0].request, daemon.calls()[1].request);
}

TEST(Retries, RestartADownloadThatBreaksOff) {
  const auto chunk = [](const std::string& bytes) {
    return Proto<v1::DownloadResponse>("size_bytes: 4 chunk: '" + bytes + "'");
  };
  FakeDaemon daemon({Answer(chunk("")), OutageAfter(chunk("ab")), Answer(chunk("abcd"))});
  EXPECT_EQ(Unwrap(daemon.Connect().DownloadFile("files/1")), "abcd");
}

TEST(Retries, EndWithTheRetryPeriodOrTheTimeout) {
  FakeDaemon down({Outage()});
  EXPECT_TRUE(absl::IsUnavailable(down.Connect().WithRetriesFor(absl::ZeroDuration()).Ping()));
  EXPECT_THAT(down.calls(), SizeIs(1));
  EXPECT_TRUE(absl::IsUnavailable(down.Connect().WithRetriesFor(absl::Milliseconds(100)).Ping()));

  FakeDaemon busy({Refusal(3600)});
  const Client hurried =
      busy.Connect().WithRetriesFor(absl::Hours(9)).WithTimeout(absl::Minutes(9));
  EXPECT_EQ(DetailsOf(hurried.Ping()).retry_delay, absl::Hours(1));
  EXPECT_THAT(busy.calls(), SizeIs(1));
}

TEST(Retries, NeverGiveAStreamsMessageTwice) {
  FakeDaemon daemon({Outage(), OutageAfter(v1::StreamRecordsResponse())});
  int messages = 0;
  const auto count = [&](const v1::StreamRecordsResponse&) {
    ++messages;
    return absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsUnavailable(daemon.Connect().StreamRecords({}, count)));
  EXPECT_EQ(messages, 1);
}

TEST(Jobs, EachHasARequestIdOfItsOwnThatARetryKeeps) {
  FakeDaemon daemon({Outage(), Reply()});
  Unwrap(daemon.Connect().SubmitJob({}));
  Unwrap(daemon.Connect().SubmitJob({}));
  ASSERT_THAT(daemon.calls(), SizeIs(3));
  EXPECT_EQ(daemon.calls()[0].request, daemon.calls()[1].request);
  EXPECT_NE(daemon.calls()[0].request, daemon.calls()[2].request);
}

TEST(Jobs, AWaitOutlastsARestartEvenWithoutRetriesOnceTheDaemonHasAnswered) {
  auto done = Proto<Operation>("done: true");
  done.mutable_response()->PackFrom(Proto<v1::ScanResponse>("end: '9'"));
  FakeDaemon daemon({Outage(), OutageAfter(Operation()), Outage(), Answer(done)});
  const Client client = daemon.Connect().WithRetriesFor(absl::ZeroDuration());
  EXPECT_THAT(client.WaitForJob("operations/1"), FailsWith(StatusCode::kUnavailable, "down"));
  EXPECT_EQ(Unwrap(As<v1::ScanResponse>(client.WaitForJob("operations/1"))).end(), "9");
}

TEST(Files, ComeBackAsTextOnlyIfTheyAreUtf8) {
  const auto collect = [](const std::string& bytes) {
    v1::DownloadResponse download;
    download.set_size_bytes(bytes.size());
    download.set_chunk(bytes);
    FakeDaemon daemon(
        {Answer(Proto<v1::RecalculateResponse>("workbook {handle: 'files/1'}")), Answer(download)});
    return Unwrap(daemon.Connect().Recalculate({})).workbook();
  };
  EXPECT_EQ(collect("PK\x03\x04\xFF").data(), "PK\x03\x04\xFF");
  EXPECT_EQ(collect("caf\xC3\xA9").text(), "caf\xC3\xA9");
  for (size_t length = 0; length < 20; ++length) {
    const std::string ascii(length, 'a');
    EXPECT_TRUE(collect(absl::StrCat(ascii, "\xE2\x82\xAC", ascii)).has_text()) << length;
    EXPECT_TRUE(collect(absl::StrCat(ascii, "\xE2\x82", ascii)).has_data()) << length;
  }
}

class Options : public testing::Test {
 protected:
  Options() {
    for (const char* name :
         {"TOKEN", "TOKEN_FILE", "TLS", "TLS_CA", "TLS_CERT", "TLS_KEY", "ALLOW_CLEARTEXT_TOKEN"}) {
      unsetenv(absl::StrCat("QUERN_", name).c_str());
    }
    Set("QUERN_SERVER", daemon.address());
  }

  static void Set(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

  static std::string FileOf(std::string_view contents) {
    std::string path = testing::TempDir() + "secret";
    AllowOverwriting(path);
    Unwrap(WriteFile(path, contents));
    return path;
  }

  std::string AuthorizationWith(const ConnectOptions& options) {
    Unwrap(Unwrap(Client::Connect(options)).Ping());
    return daemon.calls().back().authorization;
  }

  FakeDaemon daemon;
};

TEST_F(Options, AGivenTokenBeatsAFileWhichBeatsTheVariable) {
  EXPECT_EQ(AuthorizationWith({}), "");
  Set("QUERN_TOKEN", "variable");
  EXPECT_EQ(AuthorizationWith({}), "Bearer variable");
  Set("QUERN_TOKEN_FILE", FileOf("\xEF\xBB\xBF written\r\n"));
  EXPECT_EQ(AuthorizationWith({}), "Bearer written");
  EXPECT_EQ(AuthorizationWith({.token = "given"}), "Bearer given");
  EXPECT_EQ(AuthorizationWith({.token = ""}), "");
}

TEST_F(Options, TlsFollowsTheVariableUnlessItIsGiven) {
  for (const auto& [word, expected] : std::map<std::string, bool>{
           {"", false}, {"0", false}, {"off", false}, {"1", true}, {"On", true}, {"TRUE", true}}) {
    Set("QUERN_TLS", word);
    EXPECT_EQ(Unwrap(Credentials::Read({})).use_tls, expected) << word;
    EXPECT_EQ(Unwrap(Credentials::Read({.tls = !expected})).use_tls, !expected) << word;
  }
}

TEST_F(Options, ThatAreBadAreNamed) {
  EXPECT_THAT(Client::Connect({.token = "ann 1234"}), IsInvalid("one word"));
  EXPECT_THAT(Client::Connect({.token_file = "absent"}),
              FailsWith(StatusCode::kNotFound, "absent"));
  EXPECT_THAT(Client::Connect({.tls_ca = FileOf("")}), IsInvalid("secret is empty"));
  EXPECT_THAT(Client::Connect({.tls_key = FileOf("key")}), IsInvalid("give both"));
  Set("QUERN_TLS", "perhaps");
  EXPECT_THAT(Client::Connect(), IsInvalid("QUERN_TLS"));
}

// Making a client does not connect, and no call here gets as far as the name.
TEST_F(Options, ATokenGoesToAnotherHostInClearOnlyIfAllowed) {
  const std::string server = "quern.invalid:7440";
  const auto is_refused = IsInvalid("QUERN_ALLOW_CLEARTEXT_TOKEN=1");
  EXPECT_THAT(Client::Connect({.server = server, .token = "secret"}), is_refused);
  EXPECT_TRUE(Client::Connect({.server = server}).ok());
  EXPECT_TRUE(Client::Connect({.server = server, .token = "secret", .tls = true}).ok());
  EXPECT_TRUE(
      Client::Connect({.server = server, .token = "secret", .allow_cleartext_token = true}).ok());

  Set("QUERN_ALLOW_CLEARTEXT_TOKEN", "1");
  EXPECT_TRUE(Client::Connect({.server = server, .token = "secret"}).ok());
  EXPECT_THAT(
      Client::Connect({.server = server, .token = "secret", .allow_cleartext_token = false}),
      is_refused);

  const Client client = Client::Connect(server, {.token = "secret"});
  EXPECT_THAT(client.Ping(), is_refused);
  EXPECT_THAT(client.OpenPingStream()(""), is_refused);
  EXPECT_THAT(client.OpenLikelihoodSession()({}), is_refused);
  EXPECT_THAT(client.WaitForJob("operations/1", [](const auto&) {}), is_refused);
}

TEST_F(Options, LoopbackIsNeverReachedThroughAProxy) {
  FakeDaemon proxy;  // It speaks no HTTP/1, so a call that went there would fail.
  for (const char* variable : {"grpc_proxy", "https_proxy", "http_proxy"}) {
    Set(variable, "http://" + proxy.address());
    Set("no_grpc_proxy", "");
    EXPECT_EQ(AuthorizationWith({.token = "secret"}), "Bearer secret") << variable;
    unsetenv(variable);
  }
}

TEST_F(Options, RoundRobinReachesEveryAddress) {
  FakeDaemon other;
  const Client client = Unwrap(Client::Connect(
      {.server = "ipv4:" + daemon.address() + "," + other.address(), .round_robin = true}));
  // An address takes its turns only once it has connected.
  for (int i = 0; i < 10'000 && (daemon.calls().empty() || other.calls().empty()); ++i) {
    Unwrap(client.Ping());
  }
  EXPECT_FALSE(daemon.calls().empty());
  EXPECT_FALSE(other.calls().empty());
}

}  // namespace
}  // namespace quern::client
