//! Registering NVIDIA's stock plugins, and the user's.

use std::ffi::{CString, c_char, c_void};
use std::path::{Path, PathBuf};

use tracing::debug;

use super::Library;
use crate::backend::library_name::LibraryName;
use crate::backend::tensorrt::result::logger;
use crate::backend::tensorrt::sys::Handle;
use crate::backend::tensorrt::sys::classes::{ILogger, IPluginRegistry};
use crate::backend::tensorrt::sys::tables::registry;
use crate::backend::{Edition, search};
use crate::error::{Error, ErrorKind, Remedy, Result};

/// Says why the stock plugins are missing, if they are. That matters only to engines that use one.
pub type StockPlugins = Result<(), String>;

impl Library {
    /// Also returns those of the user's libraries that the registry had to load.
    pub fn register_plugins(
        &self,
        user_libraries: &[PathBuf],
    ) -> Result<(StockPlugins, Vec<PathBuf>)> {
        let mut dynamic = Vec::new();
        // The user's libraries come first, so that their build of a stock plugin wins.
        for path in user_libraries {
            let is_dynamic = self.register_plugin_library(path).map_err(|reason| {
                Error::new(
                    ErrorKind::Runtime,
                    format!("Cannot load the plugin library {}: {reason}.", path.display()),
                    format!("Check the path, and that it was built for {}.", self.title()),
                )
                .with_remedy(Remedy::ChooseRuntime)
            })?;
            dynamic.extend(is_dynamic.then(|| path.clone()));
        }
        let name = if self.installed.edition == Edition::Full {
            "nvinfer_plugin"
        } else {
            "nvinfer_vc_plugin"
        };
        let stock = match self.installed.sibling(name) {
            Some(path) => self.register_plugin_library(&path).map(drop),
            None => Err(format!("{} is not beside the runtime", LibraryName::file_name(name))),
        };
        if let Err(reason) = &stock {
            debug!("NVIDIA's stock plugins are missing: {reason}");
        }
        // TensorRT logs an error for a plugin that is registered twice, which does no harm.
        logger::clear();
        Ok((stock, dynamic))
    }

    /// Most libraries register their plugins as they load. Others must be asked, in one of two
    /// ways. Returns whether this one is meant for the registry.
    fn register_plugin_library(&self, path: &Path) -> Result<bool, String> {
        type Initialize = unsafe extern "C" fn(*mut ILogger, *const c_char) -> bool;

        let plugins = search::load_library(path)?;
        let c_path = CString::new(path.as_os_str().as_encoded_bytes());
        let c_path = c_path.map_err(|error| error.to_string())?;
        // SAFETY: TensorRT's headers declare the function so, and the logger is never freed.
        unsafe {
            if let Ok(initialize) = plugins.get::<Initialize>(c"initLibNvInferPlugins") {
                initialize(self.logger.as_ptr(), c"".as_ptr());
            }
        }
        // Both ways are tried, because the symbol above may belong to a library that this one
        // links.
        // SAFETY: the symbol is only looked up, and never used.
        let uses_registry = unsafe { plugins.get::<*const c_void>(c"setLoggerFinder") }.is_ok();
        if uses_registry
            && self.abi.has(&registry::LOAD_LIBRARY)
            && let Some(registry) = self.plugin_registry()
        {
            // SAFETY: the method reads the path only during the call.
            unsafe { registry.call(registry::LOAD_LIBRARY, (c_path.as_ptr(),)) };
        }
        debug!(path = %path.display(), "Registered a plugin library");
        Ok(uses_registry)
    }

    fn plugin_registry(&self) -> Option<Handle<IPluginRegistry>> {
        type GetRegistry = unsafe extern "C" fn() -> *mut IPluginRegistry;

        // SAFETY: TensorRT's headers declare the function so, and the registry is never freed.
        unsafe {
            let get_registry = self.symbols.get::<GetRegistry>(c"getPluginRegistry").ok()?;
            Handle::new(get_registry(), self.abi)
        }
    }
}
