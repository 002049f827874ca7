//! The raw layer: calls through TensorRT's C++ vtables. Nothing here owns an object.
//!
//! `tables` gives each method its class, its signature and its slot in each release. Only `call`
//! and `callback` know how a C++ compiler lays out an object, which is by the Itanium ABI on
//! Linux and by MSVC's on Windows.

mod abi;
mod call;
mod callback;
pub mod classes;
mod dims;
#[rustfmt::skip]
pub mod tables;

use std::ffi::{CStr, c_char};

pub use self::abi::{Abi, Number};
pub use self::call::Handle;
pub use self::callback::Callback;
pub use self::dims::{Dims, Dims32, known_shape};

/// Copies a string that TensorRT owns. A null pointer gives an empty string.
///
/// # Safety
/// `text` is null or points to a C string.
pub unsafe fn copy_string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller promises a C string, and it is not null.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
