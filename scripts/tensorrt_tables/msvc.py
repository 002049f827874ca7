"""Ask Clang where MSVC puts each virtual method. It needs no Windows SDK, and runs nothing."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from probe import CUDA_STAND_IN, headers
from wanted import MODULES, Method

# The headers only name these types, so their layouts do not matter.
STANDARD_LIBRARY = """
#pragma once
#include <stddef.h>
#include <stdint.h>
namespace std {
using ::size_t, ::int32_t, ::int64_t, ::uint32_t, ::uint64_t;
class string;
struct exception { char const* what() const; };
template <class> class vector;
template <class, class> struct pair;
}
"""
STAND_INS = {
    "cuda_runtime_api.h": CUDA_STAND_IN,
    "standard.h": STANDARD_LIBRARY,
    **dict.fromkeys(["cstddef", "cstdint", "string", "vector"], '#include "standard.h"'),
}


def source(methods: list[Method]) -> str:
    lines = [headers(), "namespace nvinfer1::apiv {"]
    for index, method in enumerate(methods):
        owner, _, name = method.member.rpartition("::")
        lines.append(f"using Signature{index} = {method.signature};")
        lines.append(
            f'extern "C" {{ Signature{index} {owner}::* slot{index} = &{owner}::{name}; }}'
        )
    return "\n".join([*lines, "}"])


def offset(encoded: str) -> int:
    """In a mangled name, one digit stands for 1 to 10, and A to P are hexadecimal digits."""
    if encoded.isdigit():
        return int(encoded) + 1
    return int("".join(f"{ord(letter) - ord('A'):x}" for letter in encoded), 16)


def slots(include: Path, present: set[str]) -> dict[str, int]:
    """Return the slot of each method whose MODULE::CONSTANT is among those present."""
    rows = {f"{module}::{row.constant}": row for module, rows in MODULES.items() for row in rows}
    methods = {key: row for key, row in rows.items() if key in present and isinstance(row, Method)}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in STAND_INS.items():
            Path(folder, name).write_text(text)
        target = ["--target=x86_64-pc-windows-msvc", "-ffreestanding", "-nostdlibinc", "-std=c++20"]
        output = ["-w", "-S", "-emit-llvm", "-o", "-", "-x", "c++", "-"]
        command = [
            os.environ.get("CLANG", "clang++"),
            *target,
            f"-I{include}",
            f"-I{folder}",
            *output,
        ]
        code = subprocess.check_output(command, input=source(list(methods.values())), text=True)
    # A pointer to a virtual method points to a thunk, whose name holds the offset in the vtable.
    found = dict(re.findall(r'^@slot(\d+) = .*"\?\?_9.*@@\$B(\d|[A-P]+)@?AA"', code, re.MULTILINE))
    return {key: offset(found[str(index)]) // 8 for index, key in enumerate(methods)}
