//! Registering NVIDIA's stock plugins, and the user's.

use std::ffi::{CString, c_char};
use std::path::{Path, PathBuf};

use super::abi::Pointer;
use super::library::Library;
use super::logger;
use super::tables::registry;
use crate::backend::search;
use crate::error::{Error, ErrorKind, Remedy, Result};

/// Whether the stock plugins are there and if not, why. An engine that uses none does not mind.
pub type StockPlugins = Result<(), String>;

pub fn register(library: &Library, own: &[PathBuf]) -> Result<StockPlugins> {
    // The user's come first, so that their build of a stock plugin wins.
    for path in own {
        register_one(library, path).map_err(|why| {
            Error::new(
                ErrorKind::Runtime,
                format!("Cannot load the plugin library {}: {why}.", path.display()),
                format!("Check the path, and that it was built for {}.", library.title()),
            )
            .with_remedy(Remedy::ChooseRuntime)
        })?;
    }
    let name = if library.installed.is_lean { "libnvinfer_vc_plugin" } else { "libnvinfer_plugin" };
    let stock = library.installed.sibling(name).ok_or(format!("{name} is not beside the runtime"));
    let stock = stock.and_then(|path| register_one(library, &path));
    // A plugin that is offered twice is logged as an error, and does no harm.
    logger::take();
    Ok(stock)
}

/// Most libraries register their plugins as they load. Others wait to be asked, in one of two ways.
fn register_one(library: &Library, path: &Path) -> Result<(), String> {
    let plugins = search::load_library(path)?;
    let path =
        CString::new(path.as_os_str().as_encoded_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: TensorRT's headers declare these symbols so. The logger and the registry live for good.
    unsafe {
        type Init = unsafe extern "C" fn(Pointer, *const c_char) -> bool;
        if let Ok(init) = plugins.get::<Init>(c"initLibNvInferPlugins") {
            init(library.logger, c"".as_ptr());
        }
        // Not `else`: the symbol above may be that of a library which this one links.
        if plugins.get::<Pointer>(c"setLoggerFinder").is_ok()
            && library.abi.has(&registry::LOAD_LIBRARY)
            && let Ok(registry) =
                library.handle.get::<unsafe extern "C" fn() -> Pointer>(c"getPluginRegistry")
        {
            library.abi.call_directly(registry(), registry::LOAD_LIBRARY, (path.as_ptr(),));
        }
    }
    Ok(())
}
