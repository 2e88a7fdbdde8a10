"""Compiler options for code that is not hot and is slow to optimise."""

LIGHTLY_OPTIMISED = ["-O1"]

UNOPTIMISED = ["-O0", "-U_FORTIFY_SOURCE"]

# As --config=sanitizer in .bazelrc has them. They are here for the precompiled headers.
SANITIZED = UNOPTIMISED + ["-g1", "-w", "-D_GLIBCXX_TSAN=1", "-D__has_feature(x)=0"]
