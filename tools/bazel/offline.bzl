"""Replaces the rule sets that Bazel's default WORKSPACE suffix would download."""

def _rule_set_impl(ctx):
    ctx.file(ctx.attr.package + "/BUILD")
    ctx.file(ctx.attr.package + "/defs.bzl", "\n".join(ctx.attr.definitions) + "\n")

_rule_set = repository_rule(
    implementation = _rule_set_impl,
    attrs = {
        "definitions": attr.string_list(),
        "package": attr.string(),
    },
)

# buildifier: disable=unnamed-macro
def stand_in_for_downloads():
    """Defines rules_cc as Bazel's native rules and rules_python as nothing."""
    cc_rules = ["cc_binary", "cc_library", "cc_test", "cc_toolchain", "cc_toolchain_suite"]
    _rule_set(
        name = "rules_cc",
        package = "cc",
        definitions = ["{0} = native.{0}".format(rule) for rule in cc_rules],
    )
    python_rules = ["py_binary", "py_library", "py_test"]
    _rule_set(
        name = "rules_python",
        package = "python",
        definitions = ["def {}(**kwargs): pass".format(rule) for rule in python_rules],
    )
