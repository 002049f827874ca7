"""The parts of TensorRT's C++ interface that enginescope uses."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    """A virtual method. A release has it only if name and signature both match."""

    constant: str
    member: str
    signature: str
    # Rows that share a need stand in for each other; every release must have one of them.
    need: str = ""
    optional: bool = False


@dataclass(frozen=True)
class Number:
    """An enumerator or other constant, as SCOPE::NAME."""

    constant: str
    member: str
    optional: bool = False


# C++ parameter and result types, and the Rust types that have the same ABI.
RUST_TYPES = {
    "void": "()",
    "bool": "bool",
    "float": "f32",
    "int32_t": "i32",
    "int64_t": "i64",
    "uint32_t": "u32",
    "uint64_t": "u64",
    "size_t": "usize",
    "void*": "*mut c_void",
    "void const*": "*const c_void",
    "void* const*": "*const *mut c_void",
    "cudaEvent_t*": "*mut c_void",
    "IStreamReader&": "*mut c_void",
    "IStreamReaderV2&": "*mut c_void",
    "char const*": "*const c_char",
    "char const**": "*mut *const c_char",
    "int32_t const*": "*const i32",
    "int64_t const*": "*const i64",
    "int": "i32",
    "Dims": "Dims32",
    "Dims const&": "*const Dims",
    "cudaStream_t": "CUstream",
    "InterfaceInfo": "InterfaceInfo",
}

# These are passed as i32. The probe asserts their size.
ENUMS = [
    "BuilderFlag",
    "ComputeCapability",
    "LayerInformationFormat",
    "ProfilingVerbosity",
    "DataType",
    "DynamicShapesKernelSpecializationStrategy",
    "EngineStat",
    "ExecutionContextAllocationStrategy",
    "ILogger::Severity",
    "OptProfileSelector",
    "TensorFormat",
    "TensorIOMode",
    "TensorLocation",
]

# The probe asserts that these are a vtable pointer and then a pointer to their implementation.
WRAPPERS = [
    *("IRuntime", "ICudaEngine", "IExecutionContext", "IEngineInspector"),
    *("IBuilder", "IBuilderConfig", "IOptimizationProfile", "IHostMemory"),
]

# These come from NvOnnxParser.h. A release without that header is taken to be as the one before.
PARSER_MODULES = ["parser", "parser_error", "parser_constant"]

NAME = "char const*"
REALLOCATE = f"{NAME}, void*, uint64_t, uint64_t"

METHODS: dict[str, list[Method]] = {
    "runtime": [
        Method(
            "DESERIALIZE",
            "VRuntime::deserializeCudaEngine",
            "ICudaEngine*(void const*, size_t)",
            need="deserialize",
        ),
        Method(
            "DESERIALIZE_V8",
            "VRuntime::deserializeCudaEngine",
            "ICudaEngine*(void const*, size_t, IPluginFactory*)",
            need="deserialize",
        ),
        Method(
            "ALLOW_HOST_CODE", "VRuntime::setEngineHostCodeAllowed", "void(bool)", optional=True
        ),
        Method(
            "DESERIALIZE_STREAM",
            "VRuntime::deserializeCudaEngine",
            "ICudaEngine*(IStreamReader&)",
            optional=True,
        ),
        Method(
            "DESERIALIZE_STREAM_V2",
            "VRuntime::deserializeCudaEngineV2",
            "ICudaEngine*(IStreamReaderV2&)",
            optional=True,
        ),
        Method("LOAD_RUNTIME", "VRuntime::loadRuntime", f"IRuntime*({NAME})", optional=True),
    ],
    "registry": [
        Method("LOAD_LIBRARY", "IPluginRegistry::loadLibrary", f"void*({NAME})", optional=True),
    ],
    "engine": [
        Method("TENSOR_COUNT", "VCudaEngine::getNbIOTensors", "int32_t() const"),
        Method("TENSOR_NAME", "VCudaEngine::getIOTensorName", f"{NAME}(int32_t) const"),
        Method("TENSOR_MODE", "VCudaEngine::getTensorIOMode", f"TensorIOMode({NAME}) const"),
        Method("TENSOR_TYPE", "VCudaEngine::getTensorDataType", f"DataType({NAME}) const"),
        Method("TENSOR_SHAPE", "VCudaEngine::getTensorShape", f"Dims({NAME}) const"),
        Method("TENSOR_FORMAT", "VCudaEngine::getTensorFormat", f"TensorFormat({NAME}) const"),
        Method(
            "TENSOR_FORMAT_IN_PROFILE",
            "VCudaEngine::getTensorFormatV2",
            f"TensorFormat({NAME}, int32_t) const",
            optional=True,
        ),
        Method(
            "TENSOR_LOCATION", "VCudaEngine::getTensorLocation", f"TensorLocation({NAME}) const"
        ),
        Method("PROFILE_COUNT", "VCudaEngine::getNbOptimizationProfiles", "int32_t() const"),
        Method(
            "PROFILE_SHAPE",
            "VCudaEngine::getProfileShape",
            f"Dims({NAME}, int32_t, OptProfileSelector) const",
        ),
        Method(
            "CREATE_CONTEXT",
            "VCudaEngine::createExecutionContext",
            "IExecutionContext*(ExecutionContextAllocationStrategy)",
            need="context",
        ),
        Method(
            "CREATE_CONTEXT_V8",
            "VCudaEngine::createExecutionContext",
            "IExecutionContext*()",
            need="context",
        ),
        Method(
            "CREATE_CONFIG", "VCudaEngine::createRuntimeConfig", "IRuntimeConfig*()", optional=True
        ),
        Method(
            "CREATE_CONTEXT_WITH",
            "VCudaEngine::createExecutionContextWithRuntimeConfig",
            "IExecutionContext*(IRuntimeConfig*)",
            optional=True,
        ),
        Method(
            "CREATE_BARE_CONTEXT",
            "VCudaEngine::createExecutionContextWithoutDeviceMemory",
            "IExecutionContext*()",
            optional=True,
        ),
        Method("VECTOR_AXIS", "VCudaEngine::getTensorVectorizedDim", f"int32_t({NAME}) const"),
        Method(
            "VECTOR_LANES", "VCudaEngine::getTensorComponentsPerElement", f"int32_t({NAME}) const"
        ),
        Method("IS_SHAPE_TENSOR", "VCudaEngine::isShapeInferenceIO", f"bool({NAME}) const"),
        Method(
            "PROFILE_VALUES",
            "VCudaEngine::getProfileTensorValuesV2",
            f"int64_t const*({NAME}, int32_t, OptProfileSelector) const",
            need="values",
        ),
        Method(
            "PROFILE_VALUES_V10",
            "VCudaEngine::getProfileTensorValues",
            f"int32_t const*({NAME}, int32_t, OptProfileSelector) const",
            need="values",
        ),
        Method(
            "PROFILE_VALUES_V8",
            "VCudaEngine::getProfileShapeValues",
            "int32_t const*(int32_t, int32_t, OptProfileSelector) const",
            need="values",
        ),
        Method(
            "BINDING_INDEX_V8",
            "VCudaEngine::getBindingIndex",
            f"int32_t({NAME}) const",
            optional=True,
        ),
        Method("STAT", "VCudaEngine::getEngineStat", "int64_t(EngineStat) const", optional=True),
        Method("MEMORY", "VCudaEngine::getDeviceMemorySizeV2", "int64_t() const", need="memory"),
        Method("MEMORY_V8", "VCudaEngine::getDeviceMemorySize", "size_t() const", need="memory"),
        Method(
            "CREATE_INSPECTOR", "VCudaEngine::createEngineInspector", "IEngineInspector*() const"
        ),
    ],
    "inspector": [
        Method(
            "SET_CONTEXT", "VEngineInspector::setExecutionContext", "bool(IExecutionContext const*)"
        ),
        Method(
            "INFORMATION",
            "VEngineInspector::getEngineInformation",
            f"{NAME}(LayerInformationFormat) const",
        ),
    ],
    "builder": [
        Method("CREATE_NETWORK", "VBuilder::createNetworkV2", "INetworkDefinition*(uint32_t)"),
        Method("CREATE_CONFIG", "VBuilder::createBuilderConfig", "IBuilderConfig*()"),
        Method("CREATE_PROFILE", "VBuilder::createOptimizationProfile", "IOptimizationProfile*()"),
        Method(
            "BUILD",
            "VBuilder::buildSerializedNetwork",
            "IHostMemory*(INetworkDefinition&, IBuilderConfig&)",
        ),
    ],
    "config": [
        Method("SET_FLAG", "VBuilderConfig::setFlag", "void(BuilderFlag)"),
        Method(
            "SET_VERBOSITY", "VBuilderConfig::setProfilingVerbosity", "void(ProfilingVerbosity)"
        ),
        Method(
            "ADD_PROFILE",
            "VBuilderConfig::addOptimizationProfile",
            "int32_t(IOptimizationProfile const*)",
        ),
        Method(
            "SET_MONITOR",
            "VBuilderConfig::setProgressMonitor",
            "void(IProgressMonitor*)",
            optional=True,
        ),
        Method(
            "SET_TARGET_COUNT",
            "VBuilderConfig::setNbComputeCapabilities",
            "bool(int32_t)",
            optional=True,
        ),
        Method(
            "SET_TARGET",
            "VBuilderConfig::setComputeCapability",
            "bool(ComputeCapability, int32_t)",
            optional=True,
        ),
    ],
    "profile": [
        Method(
            "SET_SHAPE",
            "VOptimizationProfile::setDimensions",
            f"bool({NAME}, OptProfileSelector, Dims const&)",
            need="shape",
        ),
        Method(
            "SET_SHAPE_V8",
            "VOptimizationProfile::setDimensions",
            f"bool({NAME}, OptProfileSelector, Dims)",
            need="shape",
        ),
        Method(
            "SET_VALUES",
            "VOptimizationProfile::setShapeValuesV2",
            f"bool({NAME}, OptProfileSelector, int64_t const*, int32_t)",
            need="set values",
        ),
        Method(
            "SET_VALUES_V8",
            "VOptimizationProfile::setShapeValues",
            f"bool({NAME}, OptProfileSelector, int32_t const*, int32_t)",
            need="set values",
        ),
    ],
    "host_memory": [
        Method("DATA", "VHostMemory::data", "void*() const"),
        Method("SIZE", "VHostMemory::size", "size_t() const"),
    ],
    "monitor": [
        Method(
            "INFO", "IProgressMonitor::getInterfaceInfo", "InterfaceInfo() const", optional=True
        ),
        Method(
            "PHASE_START",
            "IProgressMonitor::phaseStart",
            f"void({NAME}, {NAME}, int32_t)",
            optional=True,
        ),
        Method(
            "STEP_COMPLETE",
            "IProgressMonitor::stepComplete",
            f"bool({NAME}, int32_t)",
            optional=True,
        ),
        Method("PHASE_FINISH", "IProgressMonitor::phaseFinish", f"void({NAME})", optional=True),
    ],
    "parser": [
        Method("PARSE", "IParser::parse", f"bool(void const*, size_t, {NAME})"),
        Method("ERROR_COUNT", "IParser::getNbErrors", "int() const"),
        Method("ERROR", "IParser::getError", "IParserError const*(int) const"),
    ],
    "parser_error": [
        Method("DESCRIPTION", "IParserError::desc", f"{NAME}() const"),
        Method("NODE", "IParserError::node", "int() const"),
    ],
    "context": [
        Method(
            "SET_PROFILE",
            "VExecutionContext::setOptimizationProfileAsync",
            "bool(int32_t, cudaStream_t)",
        ),
        Method("SET_INPUT_SHAPE", "VExecutionContext::setInputShape", f"bool({NAME}, Dims const&)"),
        Method("TENSOR_SHAPE", "VExecutionContext::getTensorShape", f"Dims({NAME}) const"),
        Method("SET_ADDRESS", "VExecutionContext::setTensorAddress", f"bool({NAME}, void*)"),
        Method(
            "SET_ALLOCATOR",
            "VExecutionContext::setOutputAllocator",
            f"bool({NAME}, IOutputAllocator*)",
        ),
        Method("MAX_OUTPUT_SIZE", "VExecutionContext::getMaxOutputSize", f"int64_t({NAME}) const"),
        Method("INFER_SHAPES", "VExecutionContext::inferShapes", "int32_t(int32_t, char const**)"),
        Method("ENQUEUE", "VExecutionContext::enqueueV3", "bool(cudaStream_t)"),
        Method(
            "ENQUEUE_V2",
            "VExecutionContext::enqueueV2",
            "bool(void* const*, cudaStream_t, cudaEvent_t*)",
            optional=True,
        ),
        Method("EXECUTE_V2", "VExecutionContext::executeV2", "bool(void* const*)"),
        Method("ADDRESS", "VExecutionContext::getTensorAddress", f"void const*({NAME}) const"),
        Method("PROFILE", "VExecutionContext::getOptimizationProfile", "int32_t() const"),
        Method("SET_PROFILER", "VExecutionContext::setProfiler", "void(IProfiler*)"),
    ],
    "runtime_config": [
        Method(
            "SET_SPECIALIZATION",
            "VRuntimeConfig::setDynamicShapesKernelSpecializationStrategy",
            "void(DynamicShapesKernelSpecializationStrategy)",
            optional=True,
        ),
    ],
    "profiler": [
        Method("INFO", "IProfiler::getInterfaceInfo", "InterfaceInfo() const", optional=True),
        Method("REPORT", "IProfiler::reportLayerTime", f"void({NAME}, float)"),
    ],
    "logger": [
        Method("INFO", "ILogger::getInterfaceInfo", "InterfaceInfo() const", optional=True),
        Method("LOG", "ILogger::log", f"void(ILogger::Severity, {NAME})"),
    ],
    "allocator": [
        Method(
            "INFO", "IOutputAllocator::getInterfaceInfo", "InterfaceInfo() const", need="version"
        ),
        Method(
            "VERSION_V8", "IOutputAllocator::getInterfaceVersion", "int32_t() const", need="version"
        ),
        Method(
            "REALLOCATE",
            "IOutputAllocator::reallocateOutput",
            f"void*({REALLOCATE})",
            need="reallocate",
        ),
        Method(
            "REALLOCATE_ASYNC",
            "IOutputAllocator::reallocateOutputAsync",
            f"void*({REALLOCATE}, cudaStream_t)",
            need="reallocate",
        ),
        Method("NOTIFY_SHAPE", "IOutputAllocator::notifyShape", f"void({NAME}, Dims const&)"),
    ],
}

LINEAR_AND_VECTOR_FORMATS = "LINEAR CHW2 CHW4 CHW16 CHW32 CDHW32 HWC HWC8 HWC16 DHWC8".split()

NUMBERS: dict[str, list[Number]] = {
    "data_type": [
        *(Number(name, f"DataType::k{name}") for name in ("FLOAT", "HALF", "INT8", "UINT8")),
        *(Number(name, f"DataType::k{name}") for name in ("INT32", "BOOL")),
        *(Number(name, f"DataType::k{name}", optional=True) for name in ("BF16", "INT64")),
    ],
    "format": [
        *(Number(name, f"TensorFormat::k{name}") for name in LINEAR_AND_VECTOR_FORMATS),
        Number("DHWC", "TensorFormat::kDHWC", optional=True),
    ],
    "select": [Number(name, f"OptProfileSelector::k{name}") for name in ("MIN", "OPT", "MAX")],
    "misc": [
        Number("INPUT", "TensorIOMode::kINPUT"),
        Number("ON_HOST", "TensorLocation::kHOST"),
        Number("STATIC_MEMORY", "ExecutionContextAllocationStrategy::kSTATIC", optional=True),
        Number("EAGER", "DynamicShapesKernelSpecializationStrategy::kEAGER", optional=True),
        Number("JSON", "LayerInformationFormat::kJSON"),
        Number("DETAILED", "ProfilingVerbosity::kDETAILED"),
        Number("FP16", "BuilderFlag::kFP16", optional=True),
        Number("INT8_FLAG", "BuilderFlag::kINT8", optional=True),
        Number("STRIPPED_WEIGHTS", "EngineStat::kSTRIPPED_WEIGHTS_SIZE", optional=True),
        Number("CURRENT_GPU", "ComputeCapability::kCURRENT", optional=True),
        Number("EXPLICIT_BATCH", "NetworkDefinitionCreationFlag::kEXPLICIT_BATCH", optional=True),
        Number("STRONGLY_TYPED", "NetworkDefinitionCreationFlag::kSTRONGLY_TYPED", optional=True),
    ],
    "parser_constant": [Number("VERSION", "ParserConstants::kVERSION")],
}

MODULES: dict[str, Sequence[Method | Number]] = {**METHODS, **NUMBERS}
