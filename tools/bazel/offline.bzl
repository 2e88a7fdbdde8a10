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
    """Defines rules_cc as the rules of cc.bzl and Bazel's native ones, and rules_python as nothing."""
    cc_rules = ["cc_binary", "cc_library", "cc_test"]
    toolchain_rules = ["cc_toolchain", "cc_toolchain_suite"]
    _rule_set(
        name = "rules_cc",
        package = "cc",
        definitions = ['load("@//tools/bazel:cc.bzl", _{0} = "{0}")'.format(rule) for rule in cc_rules] +
                      ["{0} = _{0}".format(rule) for rule in cc_rules] +
                      ["{0} = native.{0}".format(rule) for rule in toolchain_rules],
    )
    python_rules = ["py_binary", "py_library", "py_test"]
    _rule_set(
        name = "rules_python",
        package = "python",
        definitions = ["def {}(**kwargs): pass".format(rule) for rule in python_rules],
    )
