package quern

import (
	"context"
	"iter"

	"quern.example/quern/quernpb"
)

// Step advances a Life pattern. Give the handle of a kept board to [Client.Adopt].
func (c *Client) Step(ctx context.Context, request *quernpb.StepRequest) (*quernpb.StepResponse, error) {
	return unary(ctx, c, c.life.Step, request)
}

// StreamSteps advances a Life pattern, and yields each sample and then the end.
// An error ends the sequence, and leaving the loop cancels the call.
func (c *Client) StreamSteps(ctx context.Context, request *quernpb.StreamStepsRequest) iter.Seq2[*quernpb.StreamStepsResponse, error] {
	return stream(ctx, c, c.life.StreamSteps, request)
}

// StepBatch advances many small boards, and says how each ends.
func (c *Client) StepBatch(ctx context.Context, request *quernpb.StepBatchRequest) (*quernpb.StepBatchResponse, error) {
	return unary(ctx, c, c.life.StepBatch, request)
}
