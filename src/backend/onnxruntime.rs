//! ONNX through the user's ONNX Runtime, loaded at run time.

use std::ffi::CStr;
use std::path::{Path, PathBuf};

use ort::environment::Environment;
use ort::session::builder::{GraphOptimizationLevel, SessionBuilder};
use ort::session::{Session, SessionInputValue};
use ort::value::{DynValue, IntoTensorElementType, TensorElementType, TensorRef};
use tracing::{info, warn};

use super::library_name::LibraryName;
use super::{
    Backend, BackendOptions, Loaded, RunTimings, Runner, Runtime, run_failed, search, tensorrt,
};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{ModelInfo, ModelSource, TensorInfo};
use crate::tensor::{DType, Named, Tensor};
use crate::util::choice::Choice;
use crate::util::timed;

const LIBRARY: &str = "onnxruntime";
const CUDA_PROVIDER: &str = "onnxruntime_providers_cuda";
const INSTALL: &str = "Run `pip install --upgrade onnxruntime` in the active environment, or name \
                       its library with --onnxruntime.";

/// Evaluates `$body` with `$element` naming ONNX Runtime's type for `$dtype`, or `$boolean`.
macro_rules! with_ort_element {
    ($dtype:expr, $element:ident => $body:expr, bool => $boolean:expr) => {
        with_ort_element!(@arms $dtype, $element, $body, $boolean, Float32 f32, Float16 half::f16,
            Bfloat16 half::bf16, Float64 f64, Uint8 u8, Int8 i8, Uint16 u16, Int16 i16,
            Int32 i32, Int64 i64)
    };
    (
        @arms $dtype:expr, $element:ident, $body:expr, $boolean:expr,
        $($variant:ident $type:ty),+
    ) => {
        match $dtype {
            $(DType::$variant => {
                type $element = $type;
                $body
            })+
            DType::Bool => $boolean,
        }
    };
}

pub fn runtimes(options: &BackendOptions) -> Result<Vec<Runtime>> {
    let runtime = |path: PathBuf| Runtime {
        backend: Backend::OnnxRuntime,
        name: "ONNX Runtime".into(),
        version: search::version_in_name(&search::real_name(&path)),
        path,
        can_build: false,
        problem: None,
    };
    let named = options.onnxruntime.as_deref();
    let paths = search::find_libraries("ONNX Runtime", &[LIBRARY], named, &options.folders)?;
    Ok(paths.into_iter().map(runtime).collect())
}

pub fn not_found() -> Error {
    Error::new(ErrorKind::Runtime, "ONNX Runtime was not found.", INSTALL)
}

/// Makes this library the process's ONNX Runtime, and also returns its version.
pub fn open(path: &Path) -> Result<(Environment, String)> {
    type GetApiBase = unsafe extern "system" fn() -> *const ort::sys::OrtApiBase;

    let unusable = |reason: String| {
        Error::new(ErrorKind::Runtime, format!("Cannot use {}: {reason}.", path.display()), INSTALL)
    };
    let library = search::load_library(path).map_err(unusable)?;
    // SAFETY: every ONNX Runtime declares this function with this signature.
    let get_api_base = unsafe { library.get::<GetApiBase>(c"OrtGetApiBase") };
    let get_api_base = get_api_base.map_err(|_| unusable("it is not ONNX Runtime".into()))?;
    // SAFETY: the table of functions and the version's C string are static data of the library.
    let version = unsafe { CStr::from_ptr(((*get_api_base()).GetVersionString)()) };
    let version = version.to_string_lossy().into_owned();

    let builder = ort::init_from(path).map_err(|error| unusable(error.to_string()))?;
    let environment = builder.with_telemetry(false).build();
    let environment = environment.map_err(|error| unusable(error.to_string()))?;
    info!(path = %path.display(), "Loaded ONNX Runtime {version}");
    Ok((environment, version))
}

struct OrtRunner {
    session: Session,
    outputs: Vec<TensorInfo>,
}

pub fn load(
    source: &ModelSource,
    info: ModelInfo,
    library: &Path,
    device: usize,
) -> Result<(Box<dyn Runner>, Loaded)> {
    let (environment, version) = open(library)?;
    let runtime = format!("ONNX Runtime {version}");
    let refused = |reason: String| {
        Error::new(
            ErrorKind::Model,
            format!("{runtime} cannot load {source}: {}.", reason.trim_end_matches(['.', '\n'])),
            "Keep any weight files beside it. For a newer opset, upgrade ONNX Runtime.",
        )
    };
    let mut notices = Vec::new();
    let mut on_gpu = None;
    if library.with_file_name(LibraryName::file_name(CUDA_PROVIDER)).exists() {
        match builder_with_cuda(&environment, library, device) {
            Ok(builder_and_gpu) => on_gpu = Some(builder_and_gpu),
            Err(reason) => {
                warn!("The CUDA provider did not start: {reason}");
                notices.push(format!(
                    "{runtime} runs on the CPU, because its CUDA provider did not start: {reason}"
                ));
            }
        }
    }
    let (builder, device) = match on_gpu {
        Some(builder_and_gpu) => builder_and_gpu,
        None => {
            let builder = Session::builder(&environment);
            (builder.map_err(|error| refused(error.to_string()))?, super::CPU.to_owned())
        }
    };
    // Threads that spin between runs would take the cores from the pictures that are being decoded.
    let mut builder = builder.with_intra_op_spinning(false).map_err(Error::internal)?;
    let session = match source {
        ModelSource::File(path) => builder.commit_from_file(path),
        _ => builder.commit_from_memory(&source.read()?),
    };
    let runner = OrtRunner {
        session: session.map_err(|error| refused(error.to_string()))?,
        outputs: info.outputs.clone(),
    };
    Ok((
        Box::new(runner),
        Loaded {
            info,
            backend: Backend::OnnxRuntime,
            runtime,
            device,
            notices,
            tensorrt: Default::default(),
        },
    ))
}

/// Also returns the GPU's name.
fn builder_with_cuda(
    environment: &Environment,
    library: &Path,
    device: usize,
) -> Result<(SessionBuilder, String), String> {
    let gpus = tensorrt::driver().map_err(|error| error.cause)?.gpus;
    let gpu = gpus.into_iter().nth(device).ok_or(format!("There is no GPU {device}."))?;
    let builder = search::retry_with_dependencies(library, || {
        // TF32 would lose three digits, and engines are compared against this backend.
        let cuda = ort::ep::CUDA::default().with_device_id(device as i32).with_tf32(false);
        let builder = Session::builder(environment).map_err(|error| error.to_string())?;
        builder
            .with_execution_providers([cuda.build().error_on_failure()])
            .map_err(|error| error.to_string())
    });
    Ok((builder?, gpu.name))
}

impl Runner for OrtRunner {
    fn run(&mut self, inputs: &[Named], _profile: usize) -> Result<(Vec<Named>, RunTimings)> {
        let values = values_of(inputs)?;
        let (values, infer) = timed(|| self.session.run(values));
        let values = values.map_err(run_failed)?;
        let mut outputs = Vec::new();
        for TensorInfo { name, dtype, .. } in &self.outputs {
            let Some(value) = values.get(name) else {
                return Err(Error::internal(format!("no output \"{name}\"")));
            };
            outputs.push(Named { name: name.clone(), tensor: tensor_of(value, *dtype)? });
        }
        Ok((outputs, RunTimings { infer, ..RunTimings::default() }))
    }
}

/// Runs a model once on the CPU, with none of its nodes fused.
pub fn evaluate(
    environment: &Environment,
    model: &[u8],
    inputs: &[Named],
    outputs: &[String],
) -> Result<Vec<Tensor>> {
    let refused = |error: ort::Error| {
        let reason = error.to_string();
        Error::new(
            ErrorKind::Model,
            format!("ONNX Runtime cannot run it: {}.", reason.trim_end_matches(['.', '\n'])),
            "For a newer opset, upgrade ONNX Runtime. A TensorRT plugin runs only in an engine.",
        )
    };
    let builder = Session::builder(environment).map_err(refused)?;
    let builder = builder.with_intra_op_spinning(false).map_err(Error::internal)?;
    let mut builder = builder
        .with_optimization_level(GraphOptimizationLevel::Disable)
        .map_err(Error::internal)?;
    let mut session = builder.commit_from_memory(model).map_err(refused)?;
    let values = session.run(values_of(inputs)?).map_err(run_failed)?;
    let tensor = |name: &String| {
        let value = values.get(name);
        let element = value.and_then(|value| value.dtype().tensor_type());
        let is_its_type = |dtype: &&DType| element == Some(element_type_of(**dtype));
        let Some((value, &dtype)) = value.zip(DType::ALL.iter().find(is_its_type)) else {
            return Err(Error::new(
                ErrorKind::Model,
                format!("\"{name}\" is not a tensor of a numeric type that enginescope reads."),
                "Export the model without sequences, maps or strings.",
            ));
        };
        tensor_of(value, dtype)
    };
    outputs.iter().map(tensor).collect()
}

fn element_type_of(dtype: DType) -> TensorElementType {
    with_ort_element!(dtype, T => T::into_tensor_element_type(), bool => TensorElementType::Bool)
}

fn values_of(inputs: &[Named]) -> Result<Vec<(&str, SessionInputValue<'_>)>> {
    let named = inputs.iter().map(|input| Ok((input.name.as_str(), value_of(&input.tensor)?)));
    named.collect::<ort::Result<_>>().map_err(Error::internal)
}

fn value_of(tensor: &Tensor) -> ort::Result<SessionInputValue<'_>> {
    let shape = tensor.shape().to_vec();
    Ok(with_ort_element!(tensor.dtype(),
        T => TensorRef::from_array_view((shape, tensor.values::<T>()))?.into(),
        bool => {
            let values: Vec<bool> = tensor.bytes().iter().map(|&byte| byte != 0).collect();
            ort::value::Tensor::from_array((shape, values))?.into()
        }
    ))
}

fn tensor_of(value: &DynValue, dtype: DType) -> Result<Tensor> {
    let sizes = |shape: &[i64]| shape.iter().map(|&axis| axis as usize).collect();
    with_ort_element!(dtype,
        T => {
            let (shape, values) = value.try_extract_tensor::<T>().map_err(Error::internal)?;
            Tensor::from_values(sizes(shape), values)
        },
        bool => {
            let (shape, values) = value.try_extract_tensor::<bool>().map_err(Error::internal)?;
            let bytes: Vec<u8> = values.iter().map(|&value| u8::from(value)).collect();
            Tensor::from_values(sizes(shape), &bytes)?.into_type(DType::Bool)
        }
    )
}
