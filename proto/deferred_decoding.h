// Included by the daemon's gRPC stubs, and by no client's.
//
// gRPC decodes a request before its handler runs, and a few MiB can decode to gigabytes. With these
// traits it only sets the bytes aside and leaves the message empty. The handler decodes them once
// it knows who is calling; see service/rpc/common/received_request.h.

#pragma once

#include <google/protobuf/message_lite.h>
#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/support/byte_buffer.h>

#include <type_traits>

namespace quern {

struct UndecodedMessage {
  grpc::ByteBuffer bytes;
  google::protobuf::MessageLite* message = nullptr;
};

// The synchronous server reads a message on the thread that goes on to handle it.
inline thread_local UndecodedMessage last_received;

// The one message that keeps gRPC's own traits, from which the others take their Serialize.
struct StockMessage : google::protobuf::MessageLite {};

}  // namespace quern

template <typename T>
  requires(!std::is_same_v<T, quern::StockMessage>)
class grpc::SerializationTraits<
    T, typename std::enable_if<std::is_base_of<grpc::protobuf::MessageLite, T>::value>::type>
    : public SerializationTraits<std::conditional_t<true, quern::StockMessage, T>> {
 public:
  static Status Deserialize(ByteBuffer* buffer, google::protobuf::MessageLite* message) {
    if (buffer == nullptr || !buffer->Valid()) return {StatusCode::INTERNAL, "there is no request"};
    quern::last_received.bytes.Clear();
    quern::last_received.bytes.Swap(buffer);
    quern::last_received.message = message;
    return Status::OK;
  }
};
