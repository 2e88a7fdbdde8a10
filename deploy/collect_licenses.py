"""Gathers the licences of the environment's packages whose code is in an archive.

Usage: collect_licenses.py ROOT, where ROOT/lib holds the bundled libraries. Writes ROOT/licenses.
"""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

ENVIRONMENT = Path(os.environ["CONDA_PREFIX"])

# Headers and static libraries, which leave no file in lib.
COMPILED_IN = {
    "clhpp",
    "cli11",
    "cuda-cccl_linux-64",
    "cuda-cudart-static_linux-64",
    "eigen",
    "indicators",
    "libboost-headers",
    "opencl-headers",
    "rapidcheck",
}
PUBLIC_DOMAIN = {"libsqlite"}


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    license: str
    files: list[str]
    info: Path  # In the package manager's cache: it is not installed with the files.

    @classmethod
    def read(cls, path: Path) -> "Package":
        record = json.loads(path.read_text())
        info = Path(record["link"]["source"]) / "info"
        return cls(record["name"], record["version"], record.get("license"), record["files"], info)

    def home(self) -> str:
        return str(json.loads((self.info / "about.json").read_text()).get("home", ""))

    def license_texts(self) -> list[Path]:
        packaged = [path for path in (self.info / "licenses").rglob("*") if path.is_file()]
        installed = [ENVIRONMENT / file for file in self.files if file.startswith("share/licenses")]
        return packaged + installed


def main(root: Path) -> None:
    packages = {p.name: p for p in map(Package.read, ENVIRONMENT.glob("conda-meta/*.json"))}
    owners = {file: package.name for package in packages.values() for file in package.files}
    bundled = {owners[f"lib/{library.name}"] for library in root.glob("lib/*.so*")}
    # The LGPL and GCC's exception only add to the GPL, whose text their packages leave out.
    gpl = packages["binutils_impl_linux-64"].info / "licenses/COPYING3"

    rows = []
    for name in sorted(bundled | COMPILED_IN):
        package = packages[name]
        if not package.info.is_dir():
            sys.exit(
                f"error: the licence of {name} was in {package.info}, which has been removed. "
                f"Delete {ENVIRONMENT} and run this again."
            )
        texts = package.license_texts()
        if not texts and name not in PUBLIC_DOMAIN:
            sys.exit(f"error: the package {name} has no licence text")
        for text in texts + ([gpl] if "GPL-3" in package.license else []):
            (root / "licenses" / name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, root / "licenses" / name / text.name)
        rows.append(f"| {name} | {package.version} | {package.license} | {package.home()} |\n")

    (root / "licenses/README.md").write_text(
        "# Other projects in this archive\n\n"
        "These are conda-forge's builds. Each folder here holds a package's licence texts, and\n"
        "its source is at its home page. A library in `lib` can be replaced by your own build.\n\n"
        "| Package | Version | Licence | Home |\n|---|---|---|---|\n" + "".join(rows)
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
