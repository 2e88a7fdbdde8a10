package quern

import (
	"context"

	"quern.example/quern/quernpb"
)

// Evaluate computes a new column of a table for each formula. Give the handles of resident
// columns and of a kept evaluation to [Client.Adopt].
func (c *Client) Evaluate(ctx context.Context, request *quernpb.EvaluateRequest) (*quernpb.EvaluateResponse, error) {
	return unary(ctx, c, c.formulas.Evaluate, request)
}

// Recalculate gives every formula of a workbook a fresh value.
func (c *Client) Recalculate(ctx context.Context, request *quernpb.RecalculateRequest) (*quernpb.RecalculateResponse, error) {
	return unary(ctx, c, c.formulas.Recalculate, request)
}

// ListFunctions lists the functions that formulas may call. The request may be nil.
func (c *Client) ListFunctions(ctx context.Context, request *quernpb.ListFunctionsRequest) (*quernpb.ListFunctionsResponse, error) {
	return unary(ctx, c, c.formulas.ListFunctions, request)
}
