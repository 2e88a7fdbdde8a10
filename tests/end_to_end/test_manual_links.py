"""The manual's links lead somewhere, both in the checkout and in the archive's copy."""

import os
import re
from collections import Counter
from pathlib import Path

from harness import ROOT, output_of, run

BUILD_FOLDERS = {"build", "dist", "node_modules", "target"}
SOURCE_FOLDERS = "backends|base|benchmarks|clients|deploy|docker|kernels|proto|service|tests|tools"


def pages_under(root):
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = [
            name for name in subfolders if name[0] != "." and name not in BUILD_FOLDERS
        ]
        yield from (Path(folder, name) for name in files if name.endswith(".md"))


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page):
    """As GitHub makes them from headings. A repeated one gets -1, -2 and so on."""
    counts = Counter(
        re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    )
    return {f"{name}-{i}" if i else name for name, count in counts.items() for i in range(count)}


def dead_links(root):
    anchors = {page: anchors_of(page) for page in pages_under(root)}
    assert root / "README.md" in anchors
    dead = []
    for page in anchors:
        outside_code = re.sub(r"`[^`]*`", "", prose_of(page))
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", outside_code):
            path, _, anchor = link.partition("#")
            target = Path(os.path.normpath(page.parent / path)) if path else page
            is_there = target.is_relative_to(root) and target.exists()
            if not is_there or (anchor and anchor not in anchors.get(target, ())):
                dead.append(f"{page.relative_to(root)}: {link}")
    return dead


def test_links_in_the_checkout():
    assert dead_links(ROOT) == []


def test_links_in_the_archive(tmp_path):
    output_of(run(ROOT / "tools/copy_manual.sh", tmp_path))
    assert dead_links(tmp_path) == [], "add the target to tools/copy_manual.sh, or drop the link"


def test_dead_links_are_found(tmp_path):
    (tmp_path / "other.md").write_text("# It's `here`\n# Twice\n# Twice\n```sh\n# comment\n```\n")
    alive = ["other.md", "other.md#its-here", "other.md#twice-1", "#top", "https://quern.example"]
    dead = ["missing.md", "other.md#comment", "other.md#twice-2", "#twice", ".."]
    links = " ".join(f"[`text`]({link})" for link in alive + dead)
    (tmp_path / "README.md").write_text(f"# Top\n{links} `array[0](code)`")
    assert dead_links(tmp_path) == [f"README.md: {link}" for link in dead]


def test_the_source_files_that_the_manual_names_exist():
    pages = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")]
    # A path with capitals, such as kernels/NAME, is a pattern.
    named = {
        (page.name, path)
        for page in pages
        for path in re.findall(rf"`((?:{SOURCE_FOLDERS})/[a-z0-9_./-]+)`", prose_of(page))
    }
    assert named
    assert sorted(pair for pair in named if not (ROOT / pair[1]).exists()) == []
