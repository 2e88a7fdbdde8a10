package quern

import (
	"context"
	"iter"

	"quern.example/quern/quernpb"
)

// StreamSteps advances a Life pattern, and yields each sample and then the end.
// An error ends the sequence, and leaving the loop cancels the call.
func (c *Client) StreamSteps(ctx context.Context, request *quernpb.StreamStepsRequest) iter.Seq2[*quernpb.StreamStepsResponse, error] {
	return stream(ctx, c, c.life.StreamSteps, request)
}
