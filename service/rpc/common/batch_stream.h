// Serves a two-way stream of independent requests, several at a time.

#pragma once

#include <grpcpp/support/sync_stream.h>

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "service/common_messages.h"
#include "service/rpc/common/call.h"

namespace quern::service {

// The requests hold a `batch`, and the responses a `batch` or an `error`.
//
// Parsing and planning take longer than a GPU does, so several batches are worked on at once. Each
// thread reads one, computes it, and writes it when those before it have been written. A thread is
// added whenever none is left to read, so a client that waits for each answer only ever has two.
template <typename Request, typename Response>
class BatchStream {
 public:
  BatchStream(Call& call, grpc::ServerReaderWriter<Response, Request>& stream)
      : call_(call), stream_(stream) {}

  absl::Status Serve() {
    Work();
    // The stream has ended, so no more are added.
    for (std::jthread& helper : helpers_) helper.join();
    const std::scoped_lock lock(reading_);
    return unreadable_.ok() ? call_.ShouldStop() : unreadable_;
  }

 private:
  static constexpr size_t kMaxThreads = 8;

  void Work() {
    Request request;
    while (const std::optional<size_t> place = Read(request)) {
      Response response;
      absl::Status status = call_.ComputeBatch(request.batch(), *response.mutable_batch());
      AwaitTurn(*place);
      // The room that it lacked may have been taken by the batches before it.
      if (RetryDelayOf(status))
        status = call_.ComputeBatch(request.batch(), *response.mutable_batch());
      if (!status.ok()) *response.mutable_error() = ToProto(status);
      stream_.Write(response);
      --busy_;
      const std::scoped_lock lock(writing_);
      ++written_;
      was_written_.notify_all();
    }
  }

  // The batch's place in the stream, or nothing at its end.
  std::optional<size_t> Read(Request& request) {
    const std::scoped_lock lock(reading_);
    if (has_ended_) return std::nullopt;
    const absl::StatusOr<bool> has_request =
        call_.ShouldStop().ok() ? call_.Read(stream_, request) : false;
    unreadable_ = has_request.status();
    has_ended_ = !has_request.value_or(false);
    if (has_ended_) return std::nullopt;
    if (const size_t threads = helpers_.size() + 1; ++busy_ == threads && threads < kMaxThreads) {
      helpers_.emplace_back([this] { Work(); });
    }
    return read_++;
  }

  void AwaitTurn(size_t place) {
    std::unique_lock lock(writing_);
    was_written_.wait(lock, [&] { return written_ == place; });
  }

  Call& call_;
  grpc::ServerReaderWriter<Response, Request>& stream_;
  std::atomic<size_t> busy_ = 0;

  std::mutex reading_;
  bool has_ended_ ABSL_GUARDED_BY(reading_) = false;
  absl::Status unreadable_ ABSL_GUARDED_BY(reading_);
  size_t read_ ABSL_GUARDED_BY(reading_) = 0;
  std::vector<std::jthread> helpers_;  // Grows under `reading_`.

  std::mutex writing_;
  std::condition_variable was_written_;
  size_t written_ ABSL_GUARDED_BY(writing_) = 0;
};

}  // namespace quern::service
