package quern

import (
	"context"

	"google.golang.org/grpc/health/grpc_health_v1"

	"quern.example/quern/quernpb"
)

// ListDevices lists the devices that serve, and those that cannot. The request may be nil.
func (c *Client) ListDevices(ctx context.Context, request *quernpb.ListDevicesRequest) (*quernpb.ListDevicesResponse, error) {
	return unary(ctx, c, c.devices.ListDevices, request)
}

// Ping makes a call that only echoes its payload. The request may be nil.
func (c *Client) Ping(ctx context.Context, request *quernpb.PingRequest) (*quernpb.PingResponse, error) {
	return unary(ctx, c, c.devices.Ping, request)
}

// Health makes the standard health check, which needs no token.
func (c *Client) Health(ctx context.Context) (grpc_health_v1.HealthCheckResponse_ServingStatus, error) {
	response, err := unary(ctx, c, c.health.Check, &grpc_health_v1.HealthCheckRequest{})
	return response.GetStatus(), err
}
