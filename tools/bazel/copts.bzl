"""Options for code that is not hot and whose headers (gRPC, CLI11) are slow to optimise."""

LIGHTLY_OPTIMISED = ["-O1"]

UNOPTIMISED = ["-O0", "-U_FORTIFY_SOURCE"]
