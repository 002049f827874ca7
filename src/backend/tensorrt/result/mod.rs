//! The error layer: turning a failed call of TensorRT or CUDA into an [`Error`].
//!
//! TensorRT returns only `false` or a null pointer, and gives the reason to its logger.

pub mod logger;

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::util::text;

const MAX_REASON_CHARACTERS: usize = 300;

/// Checks what a call returned. `action` completes the sentence "TensorRT could not …".
pub fn check(succeeded: bool, action: impl FnOnce() -> String) -> Result<()> {
    if succeeded { Ok(()) } else { Err(could_not(&action())) }
}

/// Makes the error for a call that has just failed, from what TensorRT logged.
pub fn could_not(action: &str) -> Error {
    let log = logger::take().lines;
    if reports_out_of_memory(&log.join("\n")) {
        return out_of_gpu_memory().with_log(log);
    }
    let cause = match log.iter().find_map(|line| line.strip_prefix(logger::ERROR_PREFIX)) {
        Some(reason) => {
            let reason = text::shortened(reason, MAX_REASON_CHARACTERS);
            format!("TensorRT could not {action}: {reason}")
        }
        None => format!("TensorRT could not {action}."),
    };
    let next_step = "Check that the sizes suit the model, and read TensorRT's log.";
    Error::new(ErrorKind::Model, cause, next_step).with_log(log)
}

/// TensorRT's logger gets no error codes, so only its text can tell.
pub fn reports_out_of_memory(log: &str) -> bool {
    let log = log.to_lowercase();
    log.contains("out of memory") || log.contains("outofmemory")
}

pub fn out_of_gpu_memory() -> Error {
    Error::new(
        ErrorKind::Memory,
        "The GPU is out of memory.",
        "Close other programs that use it (nvidia-smi lists them), or use a smaller size or batch.",
    )
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let error = match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => return out_of_gpu_memory(),
            CUresult::CUDA_ERROR_NO_DEVICE | CUresult::CUDA_ERROR_STUB_LIBRARY => Self::new(
                ErrorKind::Runtime,
                "The NVIDIA driver finds no GPU.",
                "Check nvidia-smi and CUDA_VISIBLE_DEVICES. Start a container with `--gpus all`.",
            ),
            code => Self::new(
                ErrorKind::Runtime,
                format!("CUDA failed with {code:?}."),
                "Retry. If it repeats, check that nvidia-smi works; after a driver update, reboot.",
            ),
        };
        // After many of CUDA's errors, every later call in the process fails too.
        error.with_remedy(Remedy::FreshWorker)
    }
}
