//! NVIDIA's ONNX parser, `IParser`, which is in a library of its own.

use std::ffi::CStr;
use std::rc::Rc;

use super::{Library, Network};
use crate::backend::search;
use crate::backend::tensorrt::result::logger;
use crate::backend::tensorrt::sys::classes::{ILogger, INetworkDefinition, IParser};
use crate::backend::tensorrt::sys::tables::{parser, parser_constant, parser_error};
use crate::backend::tensorrt::sys::{self, Handle};
use crate::error::{Error, ErrorKind, Remedy, Result};

/// The C++ object is never deleted. It owns the weights that the network points to, and a worker
/// ends with its one build.
pub struct Parser {
    handle: Handle<IParser>,
    _network: Rc<Network>,
}

pub struct ParserError {
    /// The index of the ONNX node at fault, if one is.
    pub node: Option<usize>,
    pub description: String,
}

impl Parser {
    pub fn new(library: &Library, network: &Rc<Network>) -> Result<Self> {
        type Factory =
            unsafe extern "C" fn(*mut INetworkDefinition, *mut ILogger, i32) -> *mut IParser;

        let unusable = |reason: &str| {
            Error::new(
                ErrorKind::Runtime,
                format!("The ONNX parser of {} cannot be used: {reason}.", library.title()),
                "Install the whole of that version, or choose another runtime.",
            )
            .with_remedy(Remedy::ChooseRuntime)
        };
        let Some(path) = library.installed.parser() else {
            return Err(unusable("it is not beside the runtime"));
        };
        let symbols = search::load_library(&path).map_err(|reason| unusable(&reason))?;
        // SAFETY: every release declares this function with this signature.
        let create = unsafe { symbols.get::<Factory>(c"createNvOnnxParser_INTERNAL") };
        let create = create.map_err(|error| unusable(&error.to_string()))?;
        let version = library.abi.required_number(parser_constant::VERSION);
        // SAFETY: the logger is never freed, and the network lives as long as the handle.
        let handle = unsafe {
            let pointer = create(network.object.as_ptr(), library.logger.as_ptr(), version);
            Handle::new(pointer, library.abi)
        };
        let Some(handle) = handle else {
            return Err(unusable("it did not start").with_log(logger::take().lines));
        };
        Ok(Self { handle, _network: Rc::clone(network) })
    }

    /// Fills the network from an ONNX file's bytes. The parser looks for weight files beside
    /// `path`.
    pub fn parse(&self, bytes: &[u8], path: &CStr) -> Result<(), Vec<ParserError>> {
        let arguments = (bytes.as_ptr().cast(), bytes.len(), path.as_ptr());
        // SAFETY: the parser reads the bytes and the path only during the call.
        if unsafe { self.handle.call(parser::PARSE, arguments) } {
            return Ok(());
        }
        // SAFETY: the method takes no arguments.
        let count = unsafe { self.handle.call(parser::ERROR_COUNT, ()) };
        Err((0..count).filter_map(|index| self.error(index)).collect())
    }

    fn error(&self, index: i32) -> Option<ParserError> {
        // SAFETY: an error and its description live as long as the parser.
        unsafe {
            let error = Handle::new(self.handle.call(parser::ERROR, (index,)), self.handle.abi())?;
            Some(ParserError {
                node: usize::try_from(error.call(parser_error::NODE, ())).ok(),
                description: sys::copy_string(error.call(parser_error::DESCRIPTION, ())),
            })
        }
    }
}
