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

const ANY: [u32; 3] = [0, 0, 0];

/// Each family's first and last minor version whose headers were read.
pub const CHECKED: [(Family, [u32; 2], [u32; 2]); 5] = [
    (V8, [8, 5], [8, 6]),
    (V10, [10, 0], [10, 16]),
    (V11, [11, 0], [11, 4]),
    (RtxEarly, [1, 3], [1, 4]),
    (Rtx, [1, 5], [1, 7]),
];

pub mod runtime {
    use super::*;

    /// `VRuntime::deserializeCudaEngine`
    pub const DESERIALIZE: Method<IRuntime, (*const c_void, usize), *mut ICudaEngine> = Method::new(
        &[(V10, ANY, 3), (V11, ANY, 3), (RtxEarly, ANY, 3), (Rtx, ANY, 3)],
        &[(V10, ANY, 3), (V11, ANY, 2), (RtxEarly, ANY, 3), (Rtx, ANY, 2)],
    );
    /// `VRuntime::deserializeCudaEngine`
    pub const DESERIALIZE_V8: Method<IRuntime, (*const c_void, usize, *mut IPluginFactory), *mut ICudaEngine> = Method::new(
        &[(V8, ANY, 2)],
        &[(V8, ANY, 1)],
    );
    /// `VRuntime::setEngineHostCodeAllowed`
    pub const ALLOW_HOST_CODE: Method<IRuntime, (bool,), ()> = Method::new(
        &[(V8, [8, 6, 0], 20), (V10, ANY, 21), (V11, ANY, 20), (RtxEarly, ANY, 21), (Rtx, ANY, 20)],
        &[(V8, [8, 6, 0], 19), (V10, ANY, 20), (V11, ANY, 19), (RtxEarly, ANY, 20), (Rtx, ANY, 19)],
    );
    /// `VRuntime::deserializeCudaEngine`
    pub const DESERIALIZE_STREAM: Method<IRuntime, (*mut c_void,), *mut ICudaEngine> = Method::new(
        &[(V10, ANY, 4), (RtxEarly, ANY, 4)],
        &[(V10, ANY, 2), (RtxEarly, ANY, 2)],
    );
    /// `VRuntime::deserializeCudaEngineV2`
    pub const DESERIALIZE_STREAM_V2: Method<IRuntime, (*mut c_void,), *mut ICudaEngine> = Method::new(
        &[(V10, [10, 7, 0], 23), (V11, ANY, 22), (RtxEarly, ANY, 23), (Rtx, ANY, 22)],
        &[(V10, [10, 7, 0], 22), (V11, ANY, 21), (RtxEarly, ANY, 22), (Rtx, ANY, 21)],
    );
    /// `VRuntime::loadRuntime`
    pub const LOAD_RUNTIME: Method<IRuntime, (*const c_char,), *mut IRuntime> = Method::new(
        &[(V8, [8, 6, 0], 19), (V10, ANY, 20), (V11, ANY, 19), (RtxEarly, ANY, 20), (Rtx, ANY, 19)],
        &[(V8, [8, 6, 0], 18), (V10, ANY, 19), (V11, ANY, 18), (RtxEarly, ANY, 19), (Rtx, ANY, 18)],
    );
}

pub mod registry {
    use super::*;

    /// `IPluginRegistry::loadLibrary`
    pub const LOAD_LIBRARY: Method<IPluginRegistry, (*const c_char,), *mut c_void> = Method::new(
        &[(V8, [8, 6, 0], 5), (V8, [8, 6, 1], 10), (V10, ANY, 10), (V11, ANY, 6), (RtxEarly, ANY, 10), (Rtx, ANY, 6)],
        &[(V8, [8, 6, 0], 5), (V8, [8, 6, 1], 9), (V10, ANY, 11), (V11, ANY, 5), (RtxEarly, ANY, 11), (Rtx, ANY, 5)],
    );
}

pub mod engine {
    use super::*;

    /// `VCudaEngine::getNbIOTensors`
    pub const TENSOR_COUNT: Method<ICudaEngine, (), i32> = Method::new(
        &[(V8, ANY, 45), (V10, ANY, 30), (V11, ANY, 26), (RtxEarly, ANY, 28), (Rtx, ANY, 26)],
        &[(V8, ANY, 44), (V10, ANY, 29), (V11, ANY, 25), (RtxEarly, ANY, 27), (Rtx, ANY, 25)],
    );
    /// `VCudaEngine::getIOTensorName`
    pub const TENSOR_NAME: Method<ICudaEngine, (i32,), *const c_char> = Method::new(
        &[(V8, ANY, 46), (V10, ANY, 31), (V11, ANY, 27), (RtxEarly, ANY, 29), (Rtx, ANY, 27)],
        &[(V8, ANY, 45), (V10, ANY, 30), (V11, ANY, 26), (RtxEarly, ANY, 28), (Rtx, ANY, 26)],
    );
    /// `VCudaEngine::getTensorIOMode`
    pub const TENSOR_MODE: Method<ICudaEngine, (*const c_char,), i32> = Method::new(
        &[(V8, ANY, 38), (V10, ANY, 23), (V11, ANY, 19), (RtxEarly, ANY, 21), (Rtx, ANY, 19)],
        &[(V8, ANY, 37), (V10, ANY, 22), (V11, ANY, 18), (RtxEarly, ANY, 20), (Rtx, ANY, 18)],
    );
    /// `VCudaEngine::getTensorDataType`
    pub const TENSOR_TYPE: Method<ICudaEngine, (*const c_char,), i32> = Method::new(
        &[(V8, ANY, 35), (V10, ANY, 20), (V11, ANY, 16), (RtxEarly, ANY, 18), (Rtx, ANY, 16)],
        &[(V8, ANY, 34), (V10, ANY, 19), (V11, ANY, 15), (RtxEarly, ANY, 17), (Rtx, ANY, 15)],
    );
    /// `VCudaEngine::getTensorShape`
    pub const TENSOR_SHAPE: Method<ICudaEngine, (*const c_char,), Dims> = Method::new(
        &[(V8, ANY, 34), (V10, ANY, 19), (V11, ANY, 15), (RtxEarly, ANY, 17), (Rtx, ANY, 15)],
        &[(V8, ANY, 33), (V10, ANY, 18), (V11, ANY, 14), (RtxEarly, ANY, 16), (Rtx, ANY, 14)],
    );
    /// `VCudaEngine::getTensorFormat`
    pub const TENSOR_FORMAT: Method<ICudaEngine, (*const c_char,), i32> = Method::new(
        &[(V8, ANY, 41), (V10, ANY, 26), (V11, ANY, 22), (RtxEarly, ANY, 24), (Rtx, ANY, 22)],
        &[(V8, ANY, 40), (V10, ANY, 25), (V11, ANY, 21), (RtxEarly, ANY, 23), (Rtx, ANY, 21)],
    );
    /// `VCudaEngine::getTensorFormatV2`
    pub const TENSOR_FORMAT_IN_PROFILE: Method<ICudaEngine, (*const c_char, i32), i32> = Method::new(
        &[(V8, [8, 6, 1], 52), (V10, ANY, 36), (V11, ANY, 32), (RtxEarly, ANY, 34), (Rtx, ANY, 32)],
        &[(V8, [8, 6, 1], 51), (V10, ANY, 35), (V11, ANY, 31), (RtxEarly, ANY, 33), (Rtx, ANY, 31)],
    );
    /// `VCudaEngine::getTensorLocation`
    pub const TENSOR_LOCATION: Method<ICudaEngine, (*const c_char,), i32> = Method::new(
        &[(V8, ANY, 36), (V10, ANY, 21), (V11, ANY, 17), (RtxEarly, ANY, 19), (Rtx, ANY, 17)],
        &[(V8, ANY, 35), (V10, ANY, 20), (V11, ANY, 16), (RtxEarly, ANY, 18), (Rtx, ANY, 16)],
    );
    /// `VCudaEngine::getNbOptimizationProfiles`
    pub const PROFILE_COUNT: Method<ICudaEngine, (), i32> = Method::new(
        &[(V8, ANY, 22), (V10, ANY, 10), (V11, ANY, 8), (RtxEarly, ANY, 8), (Rtx, ANY, 8)],
        &[(V8, ANY, 21), (V10, ANY, 9), (V11, ANY, 7), (RtxEarly, ANY, 7), (Rtx, ANY, 7)],
    );
    /// `VCudaEngine::getProfileShape`
    pub const PROFILE_SHAPE: Method<ICudaEngine, (*const c_char, i32, i32), Dims> = Method::new(
        &[(V8, ANY, 44), (V10, ANY, 29), (V11, ANY, 25), (RtxEarly, ANY, 27), (Rtx, ANY, 25)],
        &[(V8, ANY, 43), (V10, ANY, 28), (V11, ANY, 24), (RtxEarly, ANY, 26), (Rtx, ANY, 24)],
    );
    /// `VCudaEngine::createExecutionContext`
    pub const CREATE_CONTEXT: Method<ICudaEngine, (i32,), *mut IExecutionContext> = Method::new(
        &[(V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 5), (Rtx, ANY, 5)],
        &[(V10, ANY, 4), (V11, ANY, 4), (RtxEarly, ANY, 4), (Rtx, ANY, 4)],
    );
    /// `VCudaEngine::createExecutionContext`
    pub const CREATE_CONTEXT_V8: Method<ICudaEngine, (), *mut IExecutionContext> = Method::new(
        &[(V8, ANY, 11)],
        &[(V8, ANY, 10)],
    );
    /// `VCudaEngine::createRuntimeConfig`
    pub const CREATE_CONFIG: Method<ICudaEngine, (), *mut IRuntimeConfig> = Method::new(
        &[(V10, [10, 11, 0], 56), (V11, ANY, 48), (RtxEarly, ANY, 54), (Rtx, ANY, 48)],
        &[(V10, [10, 11, 0], 55), (V11, ANY, 47), (RtxEarly, ANY, 53), (Rtx, ANY, 47)],
    );
    /// `VCudaEngine::createExecutionContextWithRuntimeConfig`
    pub const CREATE_CONTEXT_WITH: Method<ICudaEngine, (*mut IRuntimeConfig,), *mut IExecutionContext> = Method::new(
        &[(V10, [10, 11, 0], 55), (V11, ANY, 47), (RtxEarly, ANY, 53), (Rtx, ANY, 47)],
        &[(V10, [10, 11, 0], 54), (V11, ANY, 46), (RtxEarly, ANY, 52), (Rtx, ANY, 46)],
    );
    /// `VCudaEngine::createExecutionContextWithoutDeviceMemory`
    pub const CREATE_BARE_CONTEXT: Method<ICudaEngine, (), *mut IExecutionContext> = Method::new(
        &[(V8, ANY, 13), (V10, ANY, 6)],
        &[(V8, ANY, 12), (V10, ANY, 5)],
    );
    /// `VCudaEngine::getTensorVectorizedDim`
    pub const VECTOR_AXIS: Method<ICudaEngine, (*const c_char,), i32> = Method::new(
        &[(V8, ANY, 43), (V10, ANY, 28), (V11, ANY, 24), (RtxEarly, ANY, 26), (Rtx, ANY, 24)],
        &[(V8, ANY, 42), (V10, ANY, 27), (V11, ANY, 23), (RtxEarly, ANY, 25), (Rtx, ANY, 23)],
    );
    /// `VCudaEngine::getTensorComponentsPerElement`
    pub const VECTOR_LANES: Method<ICudaEngine, (*const c_char,), i32> = Method::new(
        &[(V8, ANY, 40), (V10, ANY, 25), (V11, ANY, 21), (RtxEarly, ANY, 23), (Rtx, ANY, 21)],
        &[(V8, ANY, 39), (V10, ANY, 24), (V11, ANY, 20), (RtxEarly, ANY, 22), (Rtx, ANY, 20)],
    );
    /// `VCudaEngine::isShapeInferenceIO`
    pub const IS_SHAPE_TENSOR: Method<ICudaEngine, (*const c_char,), bool> = Method::new(
        &[(V8, ANY, 37), (V10, ANY, 22), (V11, ANY, 18), (RtxEarly, ANY, 20), (Rtx, ANY, 18)],
        &[(V8, ANY, 36), (V10, ANY, 21), (V11, ANY, 17), (RtxEarly, ANY, 19), (Rtx, ANY, 17)],
    );
    /// `VCudaEngine::getProfileTensorValuesV2`
    pub const PROFILE_VALUES: Method<ICudaEngine, (*const c_char, i32, i32), *const i64> = Method::new(
        &[(V10, [10, 11, 0], 54), (V11, ANY, 46), (RtxEarly, ANY, 52), (Rtx, ANY, 46)],
        &[(V10, [10, 11, 0], 53), (V11, ANY, 45), (RtxEarly, ANY, 51), (Rtx, ANY, 45)],
    );
    /// `VCudaEngine::getProfileTensorValues`
    pub const PROFILE_VALUES_V10: Method<ICudaEngine, (*const c_char, i32, i32), *const i32> = Method::new(
        &[(V10, ANY, 11), (RtxEarly, ANY, 9)],
        &[(V10, ANY, 10), (RtxEarly, ANY, 8)],
    );
    /// `VCudaEngine::getProfileShapeValues`
    pub const PROFILE_VALUES_V8: Method<ICudaEngine, (i32, i32, i32), *const i32> = Method::new(
        &[(V8, ANY, 24)],
        &[(V8, ANY, 23)],
    );
    /// `VCudaEngine::getBindingIndex`
    pub const BINDING_INDEX_V8: Method<ICudaEngine, (*const c_char,), i32> = Method::new(
        &[(V8, ANY, 3)],
        &[(V8, ANY, 2)],
    );
    /// `VCudaEngine::getEngineStat`
    pub const STAT: Method<ICudaEngine, (i32,), i64> = Method::new(
        &[(V10, [10, 14, 1], 57), (V11, ANY, 49), (RtxEarly, ANY, 55), (Rtx, ANY, 49)],
        &[(V10, [10, 14, 1], 56), (V11, ANY, 48), (RtxEarly, ANY, 54), (Rtx, ANY, 48)],
    );
    /// `VCudaEngine::getDeviceMemorySizeV2`
    pub const MEMORY: Method<ICudaEngine, (), i64> = Method::new(
        &[(V10, [10, 1, 0], 52), (V11, ANY, 44), (RtxEarly, ANY, 50), (Rtx, ANY, 44)],
        &[(V10, [10, 1, 0], 51), (V11, ANY, 43), (RtxEarly, ANY, 49), (Rtx, ANY, 43)],
    );
    /// `VCudaEngine::getDeviceMemorySize`
    pub const MEMORY_V8: Method<ICudaEngine, (), usize> = Method::new(
        &[(V8, ANY, 14), (V10, ANY, 7)],
        &[(V8, ANY, 13), (V10, ANY, 6)],
    );
    /// `VCudaEngine::createEngineInspector`
    pub const CREATE_INSPECTOR: Method<ICudaEngine, (), *mut IEngineInspector> = Method::new(
        &[(V8, ANY, 33), (V10, ANY, 18), (V11, ANY, 14), (RtxEarly, ANY, 16), (Rtx, ANY, 14)],
        &[(V8, ANY, 32), (V10, ANY, 17), (V11, ANY, 13), (RtxEarly, ANY, 15), (Rtx, ANY, 13)],
    );
}

pub mod inspector {
    use super::*;

    /// `VEngineInspector::setExecutionContext`
    pub const SET_CONTEXT: Method<IEngineInspector, (*mut IExecutionContext,), bool> = Method::new(
        &[(V8, ANY, 2), (V10, ANY, 3), (V11, ANY, 3), (RtxEarly, ANY, 3), (Rtx, ANY, 3)],
        &[(V8, ANY, 1), (V10, ANY, 2), (V11, ANY, 2), (RtxEarly, ANY, 2), (Rtx, ANY, 2)],
    );
    /// `VEngineInspector::getEngineInformation`
    pub const INFORMATION: Method<IEngineInspector, (i32,), *const c_char> = Method::new(
        &[(V8, ANY, 5), (V10, ANY, 6), (V11, ANY, 6), (RtxEarly, ANY, 6), (Rtx, ANY, 6)],
        &[(V8, ANY, 4), (V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 5), (Rtx, ANY, 5)],
    );
}

pub mod builder {
    use super::*;

    /// `VBuilder::createNetworkV2`
    pub const CREATE_NETWORK: Method<IBuilder, (u32,), *mut INetworkDefinition> = Method::new(
        &[(V8, ANY, 11), (V10, ANY, 8), (V11, ANY, 6), (RtxEarly, ANY, 8), (Rtx, ANY, 6)],
        &[(V8, ANY, 10), (V10, ANY, 7), (V11, ANY, 5), (RtxEarly, ANY, 7), (Rtx, ANY, 5)],
    );
    /// `VBuilder::createBuilderConfig`
    pub const CREATE_CONFIG: Method<IBuilder, (), *mut IBuilderConfig> = Method::new(
        &[(V8, ANY, 9), (V10, ANY, 7), (V11, ANY, 5), (RtxEarly, ANY, 7), (Rtx, ANY, 5)],
        &[(V8, ANY, 8), (V10, ANY, 6), (V11, ANY, 4), (RtxEarly, ANY, 6), (Rtx, ANY, 4)],
    );
    /// `VBuilder::createOptimizationProfile`
    pub const CREATE_PROFILE: Method<IBuilder, (), *mut IOptimizationProfile> = Method::new(
        &[(V8, ANY, 12), (V10, ANY, 9), (V11, ANY, 7), (RtxEarly, ANY, 9), (Rtx, ANY, 7)],
        &[(V8, ANY, 11), (V10, ANY, 8), (V11, ANY, 6), (RtxEarly, ANY, 8), (Rtx, ANY, 6)],
    );
    /// `VBuilder::buildSerializedNetwork`
    pub const BUILD: Method<IBuilder, (*mut INetworkDefinition, *mut IBuilderConfig), *mut IHostMemory> = Method::new(
        &[(V8, ANY, 17), (V10, ANY, 14), (V11, ANY, 11), (RtxEarly, ANY, 14), (Rtx, ANY, 11)],
        &[(V8, ANY, 16), (V10, ANY, 13), (V11, ANY, 10), (RtxEarly, ANY, 13), (Rtx, ANY, 10)],
    );
}

pub mod config {
    use super::*;

    /// `VBuilderConfig::setFlag`
    pub const SET_FLAG: Method<IBuilderConfig, (i32,), ()> = Method::new(
        &[(V8, ANY, 15), (V10, ANY, 11), (V11, ANY, 9), (RtxEarly, ANY, 9), (Rtx, ANY, 9)],
        &[(V8, ANY, 14), (V10, ANY, 10), (V11, ANY, 8), (RtxEarly, ANY, 8), (Rtx, ANY, 8)],
    );
    /// `VBuilderConfig::setProfilingVerbosity`
    pub const SET_VERBOSITY: Method<IBuilderConfig, (i32,), ()> = Method::new(
        &[(V8, ANY, 31), (V10, ANY, 27), (V11, ANY, 25), (RtxEarly, ANY, 25), (Rtx, ANY, 25)],
        &[(V8, ANY, 30), (V10, ANY, 26), (V11, ANY, 24), (RtxEarly, ANY, 24), (Rtx, ANY, 24)],
    );
    /// `VBuilderConfig::addOptimizationProfile`
    pub const ADD_PROFILE: Method<IBuilderConfig, (*mut IOptimizationProfile,), i32> = Method::new(
        &[(V8, ANY, 29), (V10, ANY, 25), (V11, ANY, 23), (RtxEarly, ANY, 23), (Rtx, ANY, 23)],
        &[(V8, ANY, 28), (V10, ANY, 24), (V11, ANY, 22), (RtxEarly, ANY, 22), (Rtx, ANY, 22)],
    );
    /// `VBuilderConfig::setProgressMonitor`
    pub const SET_MONITOR: Method<IBuilderConfig, (*mut IProgressMonitor,), ()> = Method::new(
        &[(V10, ANY, 56), (V11, ANY, 45), (RtxEarly, ANY, 45), (Rtx, ANY, 45)],
        &[(V10, ANY, 55), (V11, ANY, 44), (RtxEarly, ANY, 44), (Rtx, ANY, 44)],
    );
    /// `VBuilderConfig::setNbComputeCapabilities`
    pub const SET_TARGET_COUNT: Method<IBuilderConfig, (i32,), bool> = Method::new(
        &[(RtxEarly, ANY, 55), (Rtx, ANY, 55)],
        &[(RtxEarly, ANY, 54), (Rtx, ANY, 54)],
    );
    /// `VBuilderConfig::setComputeCapability`
    pub const SET_TARGET: Method<IBuilderConfig, (i32, i32), bool> = Method::new(
        &[(RtxEarly, ANY, 57), (Rtx, ANY, 57)],
        &[(RtxEarly, ANY, 56), (Rtx, ANY, 56)],
    );
}

pub mod profile {
    use super::*;

    /// `VOptimizationProfile::setDimensions`
    pub const SET_SHAPE: Method<IOptimizationProfile, (*const c_char, i32, *const Dims), bool> = Method::new(
        &[(V10, ANY, 2), (V11, ANY, 2), (RtxEarly, ANY, 2), (Rtx, ANY, 2)],
        &[(V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)],
    );
    /// `VOptimizationProfile::setDimensions`
    pub const SET_SHAPE_V8: Method<IOptimizationProfile, (*const c_char, i32, Dims32), bool> = Method::new(
        &[(V8, ANY, 2)],
        &[(V8, ANY, 1)],
    );
    /// `VOptimizationProfile::setShapeValuesV2`
    pub const SET_VALUES: Method<IOptimizationProfile, (*const c_char, i32, *const i64, i32), bool> = Method::new(
        &[(V10, [10, 11, 0], 10), (V11, ANY, 8), (RtxEarly, ANY, 10), (Rtx, ANY, 8)],
        &[(V10, [10, 11, 0], 9), (V11, ANY, 7), (RtxEarly, ANY, 9), (Rtx, ANY, 7)],
    );
    /// `VOptimizationProfile::setShapeValues`
    pub const SET_VALUES_V8: Method<IOptimizationProfile, (*const c_char, i32, *const i32, i32), bool> = Method::new(
        &[(V8, ANY, 4), (V10, ANY, 4), (RtxEarly, ANY, 4)],
        &[(V8, ANY, 3), (V10, ANY, 3), (RtxEarly, ANY, 3)],
    );
}

pub mod host_memory {
    use super::*;

    /// `VHostMemory::data`
    pub const DATA: Method<IHostMemory, (), *mut c_void> = Method::new(
        &[(V8, ANY, 2), (V10, ANY, 2), (V11, ANY, 2), (RtxEarly, ANY, 2), (Rtx, ANY, 2)],
        &[(V8, ANY, 1), (V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)],
    );
    /// `VHostMemory::size`
    pub const SIZE: Method<IHostMemory, (), usize> = Method::new(
        &[(V8, ANY, 3), (V10, ANY, 3), (V11, ANY, 3), (RtxEarly, ANY, 3), (Rtx, ANY, 3)],
        &[(V8, ANY, 2), (V10, ANY, 2), (V11, ANY, 2), (RtxEarly, ANY, 2), (Rtx, ANY, 2)],
    );
}

pub mod monitor {
    use super::*;

    /// `IProgressMonitor::getInterfaceInfo`
    pub const INFO: Method<IProgressMonitor, (), InterfaceInfo> = Method::new(
        &[(V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)],
        &[(V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)],
    );
    /// `IProgressMonitor::phaseStart`
    pub const PHASE_START: Method<IProgressMonitor, (*const c_char, *const c_char, i32), ()> = Method::new(
        &[(V10, ANY, 4), (V11, ANY, 4), (RtxEarly, ANY, 4), (Rtx, ANY, 4)],
        &[(V10, ANY, 3), (V11, ANY, 3), (RtxEarly, ANY, 3), (Rtx, ANY, 3)],
    );
    /// `IProgressMonitor::stepComplete`
    pub const STEP_COMPLETE: Method<IProgressMonitor, (*const c_char, i32), bool> = Method::new(
        &[(V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 5), (Rtx, ANY, 5)],
        &[(V10, ANY, 4), (V11, ANY, 4), (RtxEarly, ANY, 4), (Rtx, ANY, 4)],
    );
    /// `IProgressMonitor::phaseFinish`
    pub const PHASE_FINISH: Method<IProgressMonitor, (*const c_char,), ()> = Method::new(
        &[(V10, ANY, 6), (V11, ANY, 6), (RtxEarly, ANY, 6), (Rtx, ANY, 6)],
        &[(V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 5), (Rtx, ANY, 5)],
    );
}

pub mod parser {
    use super::*;

    /// `IParser::parse`
    pub const PARSE: Method<IParser, (*const c_void, usize, *const c_char), bool> = Method::new(
        &[(V8, ANY, 0), (V10, ANY, 0), (V11, ANY, 0), (RtxEarly, ANY, 0), (Rtx, ANY, 0)],
        &[(V8, ANY, 0), (V10, ANY, 0), (V11, ANY, 0), (RtxEarly, ANY, 0), (Rtx, ANY, 0)],
    );
    /// `IParser::getNbErrors`
    pub const ERROR_COUNT: Method<IParser, (), i32> = Method::new(
        &[(V8, ANY, 6), (V10, ANY, 5), (V11, ANY, 3), (RtxEarly, ANY, 5), (Rtx, ANY, 3)],
        &[(V8, ANY, 6), (V10, ANY, 5), (V11, ANY, 3), (RtxEarly, ANY, 5), (Rtx, ANY, 3)],
    );
    /// `IParser::getError`
    pub const ERROR: Method<IParser, (i32,), *mut IParserError> = Method::new(
        &[(V8, ANY, 7), (V10, ANY, 6), (V11, ANY, 4), (RtxEarly, ANY, 6), (Rtx, ANY, 4)],
        &[(V8, ANY, 7), (V10, ANY, 6), (V11, ANY, 4), (RtxEarly, ANY, 6), (Rtx, ANY, 4)],
    );
}

pub mod parser_error {
    use super::*;

    /// `IParserError::desc`
    pub const DESCRIPTION: Method<IParserError, (), *const c_char> = Method::new(
        &[(V8, ANY, 1), (V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)],
        &[(V8, ANY, 1), (V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)],
    );
    /// `IParserError::node`
    pub const NODE: Method<IParserError, (), i32> = Method::new(
        &[(V8, ANY, 5), (V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 5), (Rtx, ANY, 5)],
        &[(V8, ANY, 5), (V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 5), (Rtx, ANY, 5)],
    );
}

pub mod context {
    use super::*;

    /// `VExecutionContext::setOptimizationProfileAsync`
    pub const SET_PROFILE: Method<IExecutionContext, (i32, CUstream), bool> = Method::new(
        &[(V8, ANY, 25), (V10, ANY, 17), (V11, ANY, 16), (RtxEarly, ANY, 17), (Rtx, ANY, 16)],
        &[(V8, ANY, 24), (V10, ANY, 16), (V11, ANY, 15), (RtxEarly, ANY, 16), (Rtx, ANY, 15)],
    );
    /// `VExecutionContext::setInputShape`
    pub const SET_INPUT_SHAPE: Method<IExecutionContext, (*const c_char, *const Dims), bool> = Method::new(
        &[(V8, ANY, 29), (V10, ANY, 21), (V11, ANY, 20), (RtxEarly, ANY, 21), (Rtx, ANY, 20)],
        &[(V8, ANY, 28), (V10, ANY, 20), (V11, ANY, 19), (RtxEarly, ANY, 20), (Rtx, ANY, 19)],
    );
    /// `VExecutionContext::getTensorShape`
    pub const TENSOR_SHAPE: Method<IExecutionContext, (*const c_char,), Dims> = Method::new(
        &[(V8, ANY, 30), (V10, ANY, 22), (V11, ANY, 21), (RtxEarly, ANY, 22), (Rtx, ANY, 21)],
        &[(V8, ANY, 29), (V10, ANY, 21), (V11, ANY, 20), (RtxEarly, ANY, 21), (Rtx, ANY, 20)],
    );
    /// `VExecutionContext::setTensorAddress`
    pub const SET_ADDRESS: Method<IExecutionContext, (*const c_char, *mut c_void), bool> = Method::new(
        &[(V8, ANY, 32), (V10, ANY, 24), (V11, ANY, 23), (RtxEarly, ANY, 24), (Rtx, ANY, 23)],
        &[(V8, ANY, 31), (V10, ANY, 23), (V11, ANY, 22), (RtxEarly, ANY, 23), (Rtx, ANY, 22)],
    );
    /// `VExecutionContext::setOutputAllocator`
    pub const SET_ALLOCATOR: Method<IExecutionContext, (*const c_char, *mut IOutputAllocator), bool> = Method::new(
        &[(V8, ANY, 39), (V10, ANY, 32), (V11, ANY, 31), (RtxEarly, ANY, 32), (Rtx, ANY, 31)],
        &[(V8, ANY, 38), (V10, ANY, 31), (V11, ANY, 30), (RtxEarly, ANY, 31), (Rtx, ANY, 30)],
    );
    /// `VExecutionContext::getMaxOutputSize`
    pub const MAX_OUTPUT_SIZE: Method<IExecutionContext, (*const c_char,), i64> = Method::new(
        &[(V8, ANY, 41), (V10, ANY, 34), (V11, ANY, 33), (RtxEarly, ANY, 34), (Rtx, ANY, 33)],
        &[(V8, ANY, 40), (V10, ANY, 33), (V11, ANY, 32), (RtxEarly, ANY, 33), (Rtx, ANY, 32)],
    );
    /// `VExecutionContext::inferShapes`
    pub const INFER_SHAPES: Method<IExecutionContext, (i32, *mut *const c_char), i32> = Method::new(
        &[(V8, ANY, 35), (V10, ANY, 28), (V11, ANY, 27), (RtxEarly, ANY, 28), (Rtx, ANY, 27)],
        &[(V8, ANY, 34), (V10, ANY, 27), (V11, ANY, 26), (RtxEarly, ANY, 27), (Rtx, ANY, 26)],
    );
    /// `VExecutionContext::enqueueV3`
    pub const ENQUEUE: Method<IExecutionContext, (CUstream,), bool> = Method::new(
        &[(V8, ANY, 44), (V10, ANY, 37), (V11, ANY, 36), (RtxEarly, ANY, 37), (Rtx, ANY, 36)],
        &[(V8, ANY, 43), (V10, ANY, 36), (V11, ANY, 35), (RtxEarly, ANY, 36), (Rtx, ANY, 35)],
    );
    /// `VExecutionContext::enqueueV2`
    pub const ENQUEUE_V2: Method<IExecutionContext, (*const *mut c_void, CUstream, *mut c_void), bool> = Method::new(
        &[(V8, ANY, 24)],
        &[(V8, ANY, 23)],
    );
    /// `VExecutionContext::executeV2`
    pub const EXECUTE_V2: Method<IExecutionContext, (*const *mut c_void,), bool> = Method::new(
        &[(V8, ANY, 23), (V10, ANY, 16), (V11, ANY, 15), (RtxEarly, ANY, 16), (Rtx, ANY, 15)],
        &[(V8, ANY, 22), (V10, ANY, 15), (V11, ANY, 14), (RtxEarly, ANY, 15), (Rtx, ANY, 14)],
    );
    /// `VExecutionContext::getTensorAddress`
    pub const ADDRESS: Method<IExecutionContext, (*const c_char,), *const c_void> = Method::new(
        &[(V8, ANY, 33), (V10, ANY, 25), (V11, ANY, 24), (RtxEarly, ANY, 25), (Rtx, ANY, 24)],
        &[(V8, ANY, 32), (V10, ANY, 24), (V11, ANY, 23), (RtxEarly, ANY, 24), (Rtx, ANY, 23)],
    );
    /// `VExecutionContext::getOptimizationProfile`
    pub const PROFILE: Method<IExecutionContext, (), i32> = Method::new(
        &[(V8, ANY, 14), (V10, ANY, 11), (V11, ANY, 11), (RtxEarly, ANY, 11), (Rtx, ANY, 11)],
        &[(V8, ANY, 13), (V10, ANY, 10), (V11, ANY, 10), (RtxEarly, ANY, 10), (Rtx, ANY, 10)],
    );
    /// `VExecutionContext::setProfiler`
    pub const SET_PROFILER: Method<IExecutionContext, (*mut IProfiler,), ()> = Method::new(
        &[(V8, ANY, 6), (V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 5), (Rtx, ANY, 5)],
        &[(V8, ANY, 5), (V10, ANY, 4), (V11, ANY, 4), (RtxEarly, ANY, 4), (Rtx, ANY, 4)],
    );
}

pub mod runtime_config {
    use super::*;

    /// `VRuntimeConfig::setDynamicShapesKernelSpecializationStrategy`
    pub const SET_SPECIALIZATION: Method<IRuntimeConfig, (i32,), ()> = Method::new(
        &[(RtxEarly, ANY, 8), (Rtx, ANY, 8)],
        &[(RtxEarly, ANY, 7), (Rtx, ANY, 7)],
    );
}

pub mod profiler {
    use super::*;

    /// `IProfiler::getInterfaceInfo`
    pub const INFO: Method<IProfiler, (), InterfaceInfo> = Method::new(
        &[(V11, ANY, 1), (Rtx, ANY, 1)],
        &[(V11, ANY, 1), (Rtx, ANY, 1)],
    );
    /// `IProfiler::reportLayerTime`
    pub const REPORT: Method<IProfiler, (*const c_char, f32), ()> = Method::new(
        &[(V8, ANY, 0), (V10, ANY, 0), (V11, ANY, 4), (RtxEarly, ANY, 0), (Rtx, ANY, 4)],
        &[(V8, ANY, 0), (V10, ANY, 0), (V11, ANY, 3), (RtxEarly, ANY, 0), (Rtx, ANY, 3)],
    );
}

pub mod logger {
    use super::*;

    /// `ILogger::getInterfaceInfo`
    pub const INFO: Method<ILogger, (), InterfaceInfo> = Method::new(
        &[(V11, ANY, 1), (Rtx, ANY, 1)],
        &[(V11, ANY, 1), (Rtx, ANY, 1)],
    );
    /// `ILogger::log`
    pub const LOG: Method<ILogger, (i32, *const c_char), ()> = Method::new(
        &[(V8, ANY, 0), (V10, ANY, 0), (V11, ANY, 4), (RtxEarly, ANY, 0), (Rtx, ANY, 4)],
        &[(V8, ANY, 0), (V10, ANY, 0), (V11, ANY, 3), (RtxEarly, ANY, 0), (Rtx, ANY, 3)],
    );
}

pub mod allocator {
    use super::*;

    /// `IOutputAllocator::getInterfaceInfo`
    pub const INFO: Method<IOutputAllocator, (), InterfaceInfo> = Method::new(
        &[(V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)],
        &[(V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)],
    );
    /// `IOutputAllocator::getInterfaceVersion`
    pub const VERSION_V8: Method<IOutputAllocator, (), i32> = Method::new(
        &[(V8, ANY, 0)],
        &[(V8, ANY, 0)],
    );
    /// `IOutputAllocator::reallocateOutput`
    pub const REALLOCATE: Method<IOutputAllocator, (*const c_char, *mut c_void, u64, u64), *mut c_void> = Method::new(
        &[(V8, ANY, 1), (V10, ANY, 4), (V11, ANY, 4)],
        &[(V8, ANY, 1), (V10, ANY, 3), (V11, ANY, 3)],
    );
    /// `IOutputAllocator::reallocateOutputAsync`
    pub const REALLOCATE_ASYNC: Method<IOutputAllocator, (*const c_char, *mut c_void, u64, u64, CUstream), *mut c_void> = Method::new(
        &[(V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 4), (Rtx, ANY, 4)],
        &[(V10, ANY, 4), (V11, ANY, 4), (RtxEarly, ANY, 3), (Rtx, ANY, 3)],
    );
    /// `IOutputAllocator::notifyShape`
    pub const NOTIFY_SHAPE: Method<IOutputAllocator, (*const c_char, *const Dims), ()> = Method::new(
        &[(V8, ANY, 2), (V10, ANY, 6), (V11, ANY, 6), (RtxEarly, ANY, 5), (Rtx, ANY, 5)],
        &[(V8, ANY, 2), (V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 4), (Rtx, ANY, 4)],
    );
}

pub mod data_type {
    use super::*;

    /// `DataType::kFLOAT`
    pub const FLOAT: Number = Number(&[(V8, ANY, 0), (V10, ANY, 0), (V11, ANY, 0), (RtxEarly, ANY, 0), (Rtx, ANY, 0)]);
    /// `DataType::kHALF`
    pub const HALF: Number = Number(&[(V8, ANY, 1), (V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)]);
    /// `DataType::kINT8`
    pub const INT8: Number = Number(&[(V8, ANY, 2), (V10, ANY, 2), (V11, ANY, 2), (RtxEarly, ANY, 2), (Rtx, ANY, 2)]);
    /// `DataType::kUINT8`
    pub const UINT8: Number = Number(&[(V8, ANY, 5), (V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 5), (Rtx, ANY, 5)]);
    /// `DataType::kINT32`
    pub const INT32: Number = Number(&[(V8, ANY, 3), (V10, ANY, 3), (V11, ANY, 3), (RtxEarly, ANY, 3), (Rtx, ANY, 3)]);
    /// `DataType::kBOOL`
    pub const BOOL: Number = Number(&[(V8, ANY, 4), (V10, ANY, 4), (V11, ANY, 4), (RtxEarly, ANY, 4), (Rtx, ANY, 4)]);
    /// `DataType::kBF16`
    pub const BF16: Number = Number(&[(V10, ANY, 7), (V11, ANY, 7), (RtxEarly, ANY, 7), (Rtx, ANY, 7)]);
    /// `DataType::kINT64`
    pub const INT64: Number = Number(&[(V10, ANY, 8), (V11, ANY, 8), (RtxEarly, ANY, 8), (Rtx, ANY, 8)]);
}

pub mod format {
    use super::*;

    /// `TensorFormat::kLINEAR`
    pub const LINEAR: Number = Number(&[(V8, ANY, 0), (V10, ANY, 0), (V11, ANY, 0), (RtxEarly, ANY, 0), (Rtx, ANY, 0)]);
    /// `TensorFormat::kCHW2`
    pub const CHW2: Number = Number(&[(V8, ANY, 1), (V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)]);
    /// `TensorFormat::kCHW4`
    pub const CHW4: Number = Number(&[(V8, ANY, 3), (V10, ANY, 3), (V11, ANY, 3), (RtxEarly, ANY, 3), (Rtx, ANY, 3)]);
    /// `TensorFormat::kCHW16`
    pub const CHW16: Number = Number(&[(V8, ANY, 4), (V10, ANY, 4), (V11, ANY, 4), (RtxEarly, ANY, 4), (Rtx, ANY, 4)]);
    /// `TensorFormat::kCHW32`
    pub const CHW32: Number = Number(&[(V8, ANY, 5), (V10, ANY, 5), (V11, ANY, 5), (RtxEarly, ANY, 5), (Rtx, ANY, 5)]);
    /// `TensorFormat::kCDHW32`
    pub const CDHW32: Number = Number(&[(V8, ANY, 7), (V10, ANY, 7), (V11, ANY, 7), (RtxEarly, ANY, 7), (Rtx, ANY, 7)]);
    /// `TensorFormat::kHWC`
    pub const HWC: Number = Number(&[(V8, ANY, 8), (V10, ANY, 8), (V11, ANY, 8), (RtxEarly, ANY, 8), (Rtx, ANY, 8)]);
    /// `TensorFormat::kHWC8`
    pub const HWC8: Number = Number(&[(V8, ANY, 2), (V10, ANY, 2), (V11, ANY, 2), (RtxEarly, ANY, 2), (Rtx, ANY, 2)]);
    /// `TensorFormat::kHWC16`
    pub const HWC16: Number = Number(&[(V8, ANY, 11), (V10, ANY, 11), (V11, ANY, 11), (RtxEarly, ANY, 11), (Rtx, ANY, 11)]);
    /// `TensorFormat::kDHWC8`
    pub const DHWC8: Number = Number(&[(V8, ANY, 6), (V10, ANY, 6), (V11, ANY, 6), (RtxEarly, ANY, 6), (Rtx, ANY, 6)]);
    /// `TensorFormat::kDHWC`
    pub const DHWC: Number = Number(&[(V8, [8, 6, 0], 12), (V10, ANY, 12), (V11, ANY, 12), (RtxEarly, ANY, 12), (Rtx, ANY, 12)]);
}

pub mod select {
    use super::*;

    /// `OptProfileSelector::kMIN`
    pub const MIN: Number = Number(&[(V8, ANY, 0), (V10, ANY, 0), (V11, ANY, 0), (RtxEarly, ANY, 0), (Rtx, ANY, 0)]);
    /// `OptProfileSelector::kOPT`
    pub const OPT: Number = Number(&[(V8, ANY, 1), (V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)]);
    /// `OptProfileSelector::kMAX`
    pub const MAX: Number = Number(&[(V8, ANY, 2), (V10, ANY, 2), (V11, ANY, 2), (RtxEarly, ANY, 2), (Rtx, ANY, 2)]);
}

pub mod misc {
    use super::*;

    /// `TensorIOMode::kINPUT`
    pub const INPUT: Number = Number(&[(V8, ANY, 1), (V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)]);
    /// `TensorLocation::kHOST`
    pub const ON_HOST: Number = Number(&[(V8, ANY, 1), (V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)]);
    /// `ExecutionContextAllocationStrategy::kSTATIC`
    pub const STATIC_MEMORY: Number = Number(&[(V10, ANY, 0), (V11, ANY, 0), (RtxEarly, ANY, 0), (Rtx, ANY, 0)]);
    /// `DynamicShapesKernelSpecializationStrategy::kEAGER`
    pub const EAGER: Number = Number(&[(RtxEarly, ANY, 1), (Rtx, ANY, 1)]);
    /// `LayerInformationFormat::kJSON`
    pub const JSON: Number = Number(&[(V8, ANY, 1), (V10, ANY, 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)]);
    /// `ProfilingVerbosity::kDETAILED`
    pub const DETAILED: Number = Number(&[(V8, ANY, 2), (V10, ANY, 2), (V11, ANY, 2), (RtxEarly, ANY, 2), (Rtx, ANY, 2)]);
    /// `BuilderFlag::kFP16`
    pub const FP16: Number = Number(&[(V8, ANY, 0), (V10, ANY, 0), (RtxEarly, ANY, 0)]);
    /// `BuilderFlag::kINT8`
    pub const INT8_FLAG: Number = Number(&[(V8, ANY, 1), (V10, ANY, 1), (RtxEarly, ANY, 1)]);
    /// `EngineStat::kSTRIPPED_WEIGHTS_SIZE`
    pub const STRIPPED_WEIGHTS: Number = Number(&[(V10, [10, 14, 1], 1), (V11, ANY, 1), (RtxEarly, ANY, 1), (Rtx, ANY, 1)]);
    /// `ComputeCapability::kCURRENT`
    pub const CURRENT_GPU: Number = Number(&[(RtxEarly, ANY, 1), (Rtx, ANY, 1)]);
    /// `NetworkDefinitionCreationFlag::kEXPLICIT_BATCH`
    pub const EXPLICIT_BATCH: Number = Number(&[(V8, ANY, 0), (V10, ANY, 0), (RtxEarly, ANY, 0)]);
    /// `NetworkDefinitionCreationFlag::kSTRONGLY_TYPED`
    pub const STRONGLY_TYPED: Number = Number(&[(V10, ANY, 1), (V11, ANY, 0), (RtxEarly, ANY, 1), (Rtx, ANY, 0)]);
}

pub mod parser_constant {
    use super::*;

    /// `ParserConstants::kVERSION`
    pub const VERSION: Number = Number(&[(V8, ANY, 100), (V10, ANY, 100), (V11, ANY, 100), (V11, [11, 4, 0], 200), (RtxEarly, ANY, 100), (Rtx, ANY, 100), (Rtx, [1, 6, 1], 200)]);
}
