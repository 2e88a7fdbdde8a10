"""Turns the protos, as the JSON of `buf build`, into the Markdown of docs/api.md."""

import itertools
import json
import re
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

Descriptor = dict[str, Any]
Place = tuple[int, ...]

HEADER = """\
# API reference

The package `quern.v1`. `./run generate` makes this page from [`proto/quern/v1`](../proto/quern/v1).
"""

# The numbers of descriptor.proto's fields, by which a comment names its place.
MESSAGES, ENUMS, SERVICES = 4, 5, 6
MEMBERS, NESTED_MESSAGES = 2, 3


def escaped(text: str) -> str:
    """Markdown would take the stars of "3*2^60" and the like for its own."""
    return re.sub(r"(`[^`]*`)|([*<$])", lambda found: found[1] or "\\" + found[2], text)


def prose(comment: str) -> str:
    """Indented paragraphs are tables that were laid out with spaces."""
    paragraphs = comment.rstrip().split("\n\n")
    return "\n\n".join(
        f"```text\n{textwrap.dedent(each)}\n```" if each.startswith("  ") else escaped(each)
        for each in paragraphs
    )


def link(type_name: str) -> str:
    name = type_name.removeprefix(".quern.v1.")
    if name == type_name:
        return f"`{name.removeprefix('.')}`"
    return f"[{name}](#{name.replace('.', '').lower()})"


def type_of(field: Descriptor, message: Descriptor) -> str:
    for nested in message.get("nestedType", []):
        is_entry = nested.get("options", {}).get("mapEntry")
        if is_entry and field.get("typeName", "").endswith("." + nested["name"]):
            return "map from {} to {}".format(*(type_of(each, nested) for each in nested["field"]))
    name = link(field["typeName"]) if "typeName" in field else field["type"][len("TYPE_") :].lower()
    if field["label"] == "LABEL_REPEATED":
        return f"repeated {name}"
    if field.get("proto3Optional"):
        return f"optional {name}"
    if "oneofIndex" in field:
        return f"{name}, one of `{message['oneofDecl'][field['oneofIndex']]['name']}`"
    return name


def idempotency(options: Descriptor) -> str:
    """Puts a method's options of idempotency.proto in words."""
    rule = options.get("[quern.v1.idempotent]")
    if rule is None:
        return "yes" if "idempotencyLevel" in options else "no"
    conditions = [
        f"`{each['field']}` is " + (f"`{each['value']}`" if "value" in each else "set")
        for each in rule.get("unless", [])
    ]
    parts = [
        conditions and "unless " + " or ".join(conditions),
        "ifSet" in rule and f"if `{rule['ifSet']}` is set",
        "sameAs" in rule and f"if `{rule['sameAs']}` is",
    ]
    return ", and ".join(part for part in parts if isinstance(part, str))


class File:
    def __init__(self, descriptor: Descriptor) -> None:
        self.descriptor = descriptor
        self.name = descriptor["name"].rpartition("/")[2]
        self.comments: dict[Place, str] = {}
        for location in descriptor["sourceCodeInfo"]["location"]:
            texts = [*location.get("leadingDetachedComments", []), location.get("leadingComments")]
            if text := "\n".join(filter(None, texts)):
                self.comments[tuple(location["path"])] = re.sub(
                    r"^ buf:lint.*\n|^ ", "", text, flags=re.MULTILINE
                )

    def sections(self) -> Iterator[str]:
        yield f"## {self.name}"
        yield from (prose(text) for place, text in self.comments.items() if len(place) == 1)
        for index, service in enumerate(self.descriptor.get("service", [])):
            yield from self.service(service, (SERVICES, index))
        for index, message in enumerate(self.descriptor.get("messageType", [])):
            yield from self.message(message, message["name"], (MESSAGES, index))
        for index, enum in enumerate(self.descriptor.get("enumType", [])):
            rows = [[f"`{value['name']}`"] for value in enum["value"]]
            yield from self.section(enum["name"], (ENUMS, index), ["Value"], rows)

    def service(self, service: Descriptor, place: Place) -> Iterator[str]:
        rows = [
            [
                f"`{method['name']}`",
                "stream of " * method.get("clientStreaming", False) + link(method["inputType"]),
                "stream of " * method.get("serverStreaming", False) + link(method["outputType"]),
                idempotency(method.get("options", {})),
            ]
            for method in service["method"]
        ]
        return self.section(
            service["name"], place, ["Method", "Takes", "Gives", "Idempotent"], rows
        )

    def message(self, message: Descriptor, name: str, place: Place) -> Iterator[str]:
        rows = [[f"`{each['name']}`", type_of(each, message)] for each in message.get("field", [])]
        yield from self.section(name, place, ["Field", "Type"], rows)
        for index, nested in enumerate(message.get("nestedType", [])):
            if not nested.get("options", {}).get("mapEntry"):
                inner = (*place, NESTED_MESSAGES, index)
                yield from self.message(nested, f"{name}.{nested['name']}", inner)

    def section(
        self, name: str, place: Place, headers: list[str], rows: list[list[str]]
    ) -> Iterator[str]:
        yield f"### {name}"
        if place in self.comments:
            yield prose(self.comments[place])
        if not rows:
            return
        lines = [[*headers, "Meaning"], ["---"] * (len(headers) + 1)]
        for index, row in enumerate(rows):
            comment = " ".join(self.comments.get((*place, MEMBERS, index), "").split())
            lines.append([*row, escaped(comment).replace("|", r"\|")])
        yield "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main() -> None:
    files = [File(each) for each in json.load(sys.stdin)["file"]]
    files.sort(key=lambda file: (file.name != "common.proto", file.name))
    contents = "\n".join(f"- [{file.name}](#{file.name.replace('.', '')})" for file in files)
    sections = itertools.chain.from_iterable(file.sections() for file in files)
    print(HEADER, contents, sep="\n", end="\n\n")
    print(*sections, sep="\n\n")


if __name__ == "__main__":
    main()
