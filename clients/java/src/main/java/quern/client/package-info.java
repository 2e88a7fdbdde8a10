/**
 * A client of quernd, which serves phylogenetic likelihoods, Life, Collatz ranges, spreadsheet
 * formulas and array algorithms. Start with {@link quern.client.Client}.
 */
package quern.client;
