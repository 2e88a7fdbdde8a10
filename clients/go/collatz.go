package quern

import (
	"context"
	"iter"

	"quern.example/quern/quernpb"
)

// Explain gives the witness of why a number needs no more walking.
func (c *Client) Explain(ctx context.Context, request *quernpb.ExplainRequest) (*quernpb.ExplainResponse, error) {
	return unary(ctx, c, c.collatz.Explain, request)
}

// StreamRecords yields, in ascending order, the numbers that beat all before them in a range.
// An error ends the sequence, and leaving the loop cancels the call.
func (c *Client) StreamRecords(ctx context.Context, request *quernpb.StreamRecordsRequest) iter.Seq2[*quernpb.StreamRecordsResponse, error] {
	return stream(ctx, c, c.collatz.StreamRecords, request)
}

// MergeRanges joins the results of adjacent ranges.
func (c *Client) MergeRanges(ctx context.Context, request *quernpb.MergeRangesRequest) (*quernpb.MergeRangesResponse, error) {
	return unary(ctx, c, c.collatz.MergeRanges, request)
}

// TraceTrajectory follows one number to 1.
func (c *Client) TraceTrajectory(ctx context.Context, request *quernpb.TraceTrajectoryRequest) (*quernpb.TraceTrajectoryResponse, error) {
	return unary(ctx, c, c.collatz.TraceTrajectory, request)
}

// CountSurvivors counts the residues that the descent sieve keeps.
func (c *Client) CountSurvivors(ctx context.Context, request *quernpb.CountSurvivorsRequest) (*quernpb.CountSurvivorsResponse, error) {
	return unary(ctx, c, c.collatz.CountSurvivors, request)
}
