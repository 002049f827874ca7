"""Ask a C++ compiler what one release's headers say. Only numbers come back."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from wanted import ENUMS, MODULES, WRAPPERS, Method, Number

Version = tuple[int, int, int]

# The headers want only these two handles from CUDA, so no toolkit is needed.
CUDA_STAND_IN = """
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
"""

HEADERS = """
// Names that some releases lack resolve to these, and the rows that use them come out absent.
namespace absent { %(absent)s }
using namespace absent;

#include <NvInfer.h>

#if __has_include(<NvOnnxParser.h>)
#include <NvOnnxParser.h>
using nvonnxparser::IParser, nvonnxparser::IParserError;
struct ParserConstants { static constexpr int kVERSION = NV_ONNX_PARSER_VERSION; };
#else
struct IParser {};
struct IParserError {};
struct ParserConstants {};
#endif
"""

PRELUDE = r"""
#include <cstdio>
#include <cstring>
#include <cstddef>
#include <type_traits>

%(headers)s
// In the Itanium ABI a pointer to a virtual method holds its vtable offset in bytes,
// plus one on x86-64.
template <class Member> long slot(Member member) {
    long words[2];
    static_assert(sizeof member == sizeof words);
    std::memcpy(words, &member, sizeof words);
    return words[0] / long(sizeof(void*));
}

namespace nvinfer1::apiv {
static_assert(Dims::MAX_DIMS == 8 && std::is_trivially_copyable_v<Dims>);
static_assert(sizeof(Dims) == (NV_TENSORRT_MAJOR == 8 ? 36 : 72));
static_assert(int(ILogger::Severity::kERROR) == 1 && int(ILogger::Severity::kWARNING) == 2);
%(asserts)s
%(probes)s
void report() {
    std::printf("%%d %%d %%d\n", NV_TENSORRT_MAJOR, NV_TENSORRT_MINOR, NV_TENSORRT_PATCH);
%(calls)s
}
}
int main() { nvinfer1::apiv::report(); }
"""

ABSENT_CLASSES = [
    "IStreamReader",
    "IStreamReaderV2",
    "IPluginFactory",
    "IProgressMonitor",
    "InterfaceInfo",
    "IRuntimeConfig",
    "VRuntimeConfig",
]


@dataclass(frozen=True)
class Release:
    """One set of headers: its version, and the value of each MODULE::CONSTANT that it has."""

    version: Version
    values: dict[str, int]
    has_parser: bool


def method_probe(index: int, key: str, method: Method) -> str:
    name = method.member.rpartition("::")[2]
    member = f"static_cast<Signature{index} Class::*>(&Class::{name})"
    return (
        f"using Signature{index} = {method.signature};\n"
        f"template <class Class> void probe{index}() {{\n"
        f"    if constexpr (requires {{ {member}; }})\n"
        f'        std::printf("{key} %ld\\n", slot({member}));\n'
        "}"
    )


def number_probe(index: int, key: str, number: Number) -> str:
    value = f"Scope::{number.member.rpartition('::')[2]}"
    return (
        f"template <class Scope> void probe{index}() {{\n"
        f'    if constexpr (requires {{ {value}; }}) std::printf("{key} %d\\n", int({value}));\n'
        "}"
    )


def headers() -> str:
    absent = [f"struct {name} {{}};" for name in ABSENT_CLASSES]
    absent += [f"enum class {name} : int {{}};" for name in ENUMS if "::" not in name]
    return HEADERS % {"absent": " ".join(absent)}


def source() -> str:
    probes: list[str] = []
    calls: list[str] = []
    for module, rows in MODULES.items():
        for row in rows:
            index, key = len(probes), f"{module}::{row.constant}"
            if isinstance(row, Method):
                probes.append(method_probe(index, key, row))
            else:
                probes.append(number_probe(index, key, row))
            calls.append(f"    probe{index}<{row.member.rpartition('::')[0]}>();")
    asserts = [f"static_assert(sizeof({name}) == 4);" for name in ENUMS]
    asserts += [f"static_assert(sizeof({name}) == 2 * sizeof(void*));" for name in WRAPPERS]
    return PRELUDE % {
        "headers": headers(),
        "asserts": "\n".join(asserts),
        "probes": "\n".join(probes),
        "calls": "\n".join(calls),
    }


def probe(include: Path) -> Release:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "cuda_runtime_api.h").write_text(CUDA_STAND_IN)
        (work / "probe.cpp").write_text(source())
        compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-w", f"-I{include}", f"-I{work}"]
        subprocess.run([*compiler, work / "probe.cpp", "-o", work / "probe"], check=True)
        first, *lines = subprocess.check_output([work / "probe"], text=True).splitlines()
    major, minor, patch = map(int, first.split())
    values = {key: int(number) for key, number in map(str.split, lines)}
    return Release((major, minor, patch), values, (include / "NvOnnxParser.h").exists())
