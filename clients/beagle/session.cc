#include "clients/beagle/session.h"

#include <atomic>

#include "clients/beagle/relay.h"

namespace quern::beagle {

namespace {

// A program's instances are usually lost together, each in its own words. One line is enough.
std::atomic_flag has_told_of_loss;

}  // namespace

Session::Session(Socket socket, const Sizes& sizes, const std::string& devices)
    : socket_(std::move(socket)) {
  quern_v1_SessionSetup* const setup =
      Allocated(quern_v1_RunSessionRequest_mutable_setup(request_, arena_));
  quern_v1_SessionSetup_set_state_count(setup, sizes.states);
  quern_v1_SessionSetup_set_pattern_count(setup, sizes.patterns);
  quern_v1_SessionSetup_set_category_count(setup, sizes.categories);
  quern_v1_SessionSetup_set_partials_buffer_count(setup, sizes.partials_buffers);
  // BEAGLE's CPU code lets any tip have states, whatever the program has said.
  quern_v1_SessionSetup_set_tip_states_buffer_count(setup,
                                                    std::max(sizes.tips, sizes.compact_buffers));
  quern_v1_SessionSetup_set_eigensystem_count(setup, sizes.eigensystems);
  quern_v1_SessionSetup_set_matrix_count(setup, sizes.matrices);
  quern_v1_SessionSetup_set_scale_buffer_count(setup, sizes.scale_buffers);
  quern_v1_SessionSetup_set_device(setup, {devices.data(), devices.size()});
  device_ = ToString(quern_v1_Execution_device(quern_v1_RunSessionResponse_execution(RoundTrip())));
  socket_.ExpectPaceOf(device_);
  has_told_of_loss.clear();
}

const quern_v1_RunSessionResponse* Session::RoundTrip() {
  size_t size = 0;
  const char* const bytes =
      Allocated(quern_v1_RunSessionRequest_serialize(request_, arena_, &size));
  socket_.Send(0, {bytes, size});
  // While the daemon works.
  arena_ = Arena();
  request_ = Allocated(quern_v1_RunSessionRequest_new(arena_));
  waiting_bytes_ = 0;
  response_arena_ = Arena();

  const std::string reply = Relay::ReceiveMessage(socket_);
  const quern_v1_RunSessionResponse* const response =
      Allocated(quern_v1_RunSessionResponse_parse(reply.data(), reply.size(), response_arena_));
  if (const google_rpc_Status* const error = quern_v1_RunSessionResponse_error(response)) {
    throw Failure{BEAGLE_ERROR_OUT_OF_RANGE, ToString(google_rpc_Status_message(error))};
  }
  return response;
}

std::span<const Answer* const> Session::Exchange() {
  if (loss_) throw Failure{*loss_};
  loss_ = BEAGLE_ERROR_GENERAL;
  try {
    const auto answers = Elements(RoundTrip(), quern_v1_RunSessionResponse_answers);
    loss_.reset();
    return answers;
  } catch (const Failure& failure) {
    loss_ = failure.code;
    socket_ = Socket();
    throw Failure{failure.code, has_told_of_loss.test_and_set() ? "" : failure.message};
  }
}

}  // namespace quern::beagle
