"""The gRPC setting of base/grpc_polling.h, from which ./run generate makes this file."""

VARIABLE = "GRPC_EXPERIMENTS"
SETTING = "-event_engine_client"
