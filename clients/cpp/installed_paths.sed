# Turns a header's path in the checkout into its installed one, alone on a line or in an #include.
s,^(#include ")?(clients/cpp|base)/,\1quern/,
s,^(#include ")?(google/(api|longrunning|rpc)|grpc/health)/,\1quern/\2/,
