"""Write the Rust tables of TensorRT's vtable slots and enumerators.

Usage: generate.py INCLUDE_FOLDER... > src/backend/tensorrt/sys/tables.rs

Name one include folder for each release. The result covers exactly those releases.
"""

import re
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from msvc import slots
from probe import Release, Version, probe
from wanted import ENUMS, MODULES, PARSER_MODULES, RUST_TYPES, Method, Number

Families = dict[str, list[Release]]
FAMILY_ORDER = ["V8", "V10", "V11", "RtxEarly", "Rtx"]

HEADER = """\
//! Vtable slots and enumerators by release, as a C++ compiler read them from NVIDIA's headers.
//!
//! Written by `scripts/tensorrt_tables/generate.py`; do not edit. An entry
//! `(family, version, value)` holds from that version until the family's next entry. A method has
//! one list for the Itanium ABI, and then one for MSVC's.

use std::ffi::{c_char, c_void};

use cudarc::driver::sys::CUstream;

use super::abi::Family::{self, Rtx, RtxEarly, V8, V10, V11};
use super::abi::{Method, Number};
use super::callback::InterfaceInfo;
use super::classes::*;
use super::dims::{Dims, Dims32};
"""


def family_of(version: Version) -> str:
    if version[0] == 1:
        return "Rtx" if version >= (1, 5, 0) else "RtxEarly"
    if f"V{version[0]}" not in FAMILY_ORDER:
        sys.exit(f"TensorRT {version} is of no known family: add it here and in sys/abi.rs")
    return f"V{version[0]}"


def has_header_for(release: Release, key: str) -> bool:
    return release.has_parser or key.partition("::")[0] not in PARSER_MODULES


def check_complete(release: Release) -> None:
    """Stop unless the release has everything that the backend calls unconditionally."""
    needs: dict[str, bool] = defaultdict(bool)
    for module, rows in MODULES.items():
        for row in rows:
            key = f"{module}::{row.constant}"
            if not row.optional and has_header_for(release, key):
                need = row.need if isinstance(row, Method) and row.need else key
                needs[need] |= key in release.values
    if missing := [need for need, met in needs.items() if not met]:
        sys.exit(f"TensorRT {release.version} lacks, or has another signature for: {missing}")


def entries(key: str, families: Families) -> str:
    found: list[str] = []
    for family, releases in families.items():
        current = None
        for release in (release for release in releases if has_header_for(release, key)):
            value = release.values.get(key)
            if value is None and current is not None:
                sys.exit(f"{key} is gone in {release.version}, which needs a family of its own")
            if value != current:
                since = "ANY" if release is releases[0] else str(list(release.version))
                found.append(f"({family}, {since}, {value})")
                current = value
    return f"&[{', '.join(found)}]"


def rust_type(cpp: str) -> str:
    if cpp in RUST_TYPES:
        return RUST_TYPES[cpp]
    if cpp in ENUMS:
        return "i32"
    if pointer := re.fullmatch(r"(I[A-Z]\w+)( const)?[*&]", cpp):
        return f"*mut {pointer[1]}"
    sys.exit(f"no Rust type is known for {cpp}: add it to wanted.py")


def public_class(method: Method) -> str:
    """The class of sys/classes.rs that has the method: IRuntime for VRuntime's, for example."""
    return "I" + method.member.partition("::")[0][1:]


def declaration(module: str, row: Method | Number, families: Families, msvc: Families) -> str:
    key = f"{module}::{row.constant}"
    table = entries(key, families)
    if isinstance(row, Number):
        return f"pub const {row.constant}: Number = Number({table});"
    result, parameters, _ = re.split(r"[()]", row.signature)
    types = [rust_type(parameter) for parameter in parameters.split(", ") if parameter]
    arguments = f"({types[0]},)" if len(types) == 1 else f"({', '.join(types)})"
    returned = "Dims" if result == "Dims" else rust_type(result)
    kind = f"Method<{public_class(row)}, {arguments}, {returned}>"
    tables = f"\n        {table},\n        {entries(key, msvc)},\n    "
    return f"pub const {row.constant}: {kind} = Method::new({tables});"


def render(families: Families, msvc: Families) -> str:
    lines = [HEADER, "const ANY: [u32; 3] = [0, 0, 0];\n"]
    lines.append("/// Each family's first and last minor version whose headers were read.")
    lines.append(f"pub const CHECKED: [(Family, [u32; 2], [u32; 2]); {len(families)}] = [")
    for family, releases in families.items():
        first, last = (list(release.version[:2]) for release in (releases[0], releases[-1]))
        lines.append(f"    ({family}, {first}, {last}),")
    lines.append("];")
    for module, rows in MODULES.items():
        lines += ["", f"pub mod {module} {{", "    use super::*;", ""]
        for row in rows:
            lines += [f"    /// `{row.member}`", f"    {declaration(module, row, families, msvc)}"]
        lines.append("}")
    return "\n".join(lines)


def main(folders: list[str]) -> None:
    if not folders:
        sys.exit(__doc__)
    families: Families = {family: [] for family in FAMILY_ORDER}
    msvc: Families = {family: [] for family in FAMILY_ORDER}
    releases = [(probe(Path(folder)), Path(folder)) for folder in folders]
    for release, folder in sorted(releases, key=lambda pair: pair[0].version):
        check_complete(release)
        family = family_of(release.version)
        families[family].append(release)
        msvc[family].append(replace(release, values=slots(folder, set(release.values))))
    if empty := [family for family, releases in families.items() if not releases]:
        sys.exit(f"name at least one include folder for each of: {', '.join(empty)}")
    print(render(families, msvc))


if __name__ == "__main__":
    main(sys.argv[1:])
