#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "clients/cpp/local_daemon.h"
#include "quern/v1/collatz.pb.h"
#include "quern/v1/devices.pb.h"
#include "quern/v1/formula.pb.h"
#include "quern/v1/life.pb.h"
#include "quern/v1/likelihood.pb.h"

namespace quern::client {

class Handle;

// A connection to quernd. The messages are those of proto/quern/v1, whose comments are the
// reference. Files of any size may be given and are returned inline; the client moves large ones in
// chunks. Errors keep their stable reason, which quern::ReasonOf reads.
//
// Thread-safe. Copies share the connection.
class Client {
 public:
  // `address` is HOST:PORT or unix:PATH. The first call connects.
  static Client Connect(const std::string& address);

  // Starts a private daemon, which lives until the last copy of the client and its handles go.
  static absl::StatusOr<Client> StartLocal(const LocalDaemon::Options& options = {});

  // A copy whose calls each give up after this long.
  Client WithTimeout(absl::Duration timeout) const;

  absl::StatusOr<v1::ListDevicesResponse> ListDevices() const;
  absl::StatusOr<v1::CreateAlignmentResponse> CreateAlignment(
      v1::CreateAlignmentRequest request) const;
  absl::StatusOr<v1::ComputeLikelihoodResponse> ComputeLikelihood(
      v1::ComputeLikelihoodRequest request) const;
  absl::StatusOr<v1::StepResponse> Step(v1::StepRequest request) const;
  absl::StatusOr<v1::VerifyResponse> Verify(const v1::VerifyRequest& request) const;
  absl::StatusOr<v1::EvaluateResponse> Evaluate(v1::EvaluateRequest request) const;

  absl::StatusOr<Handle> UploadFile(std::string_view bytes) const;
  absl::StatusOr<Handle> UploadArray(std::span<const double> values) const;
  absl::StatusOr<std::string> DownloadFile(const std::string& handle) const;
  absl::StatusOr<std::vector<double>> DownloadArray(const std::string& handle) const;
  absl::Status Delete(const std::string& handle) const;

  // Takes ownership of a handle from a response.
  Handle Adopt(std::string handle) const;

 private:
  struct Connection;

  explicit Client(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  // Swaps a large file's bytes for a handle, which lives as long as the result.
  absl::StatusOr<Handle> SendAhead(v1::File& file) const;
  // Swaps a result's handle, if it has one, for its text.
  absl::Status Collect(v1::File& file) const;

  std::shared_ptr<Connection> connection_;
  absl::Duration timeout_ = absl::InfiniteDuration();
};

// Resident data, which is deleted when this is destroyed.
class Handle {
 public:
  Handle(Handle&& other) noexcept : client_(std::move(other.client_)), name_(other.Release()) {}
  Handle& operator=(Handle&& other) noexcept;
  ~Handle();

  const std::string& name() const { return name_; }

  // Leaves the data on the daemon.
  std::string Release() { return std::exchange(name_, {}); }

 private:
  friend class Client;
  Handle(Client client, std::string name) : client_(std::move(client)), name_(std::move(name)) {}

  Client client_;
  std::string name_;
};

}  // namespace quern::client
