//! Sending a model's files to a worker on another machine, as tensors of bytes.

use std::fs;
use std::path::Path;

use crate::error::{Error, Result};
use crate::model::{ModelFile, ModelSource};
use crate::tensor::{Named, Tensor};
use crate::util::{files, writing};

/// Returns the source that a remote worker is to open, and the files to send it. A path that does
/// not exist on this machine is taken to be on that one.
pub fn files_to_send(source: &ModelSource) -> Result<(ModelSource, Vec<Named>)> {
    let path = match source {
        ModelSource::File(path) if path.exists() => path,
        ModelSource::Remote(path) => return Ok((ModelSource::File(path.clone()), Vec::new())),
        _ => return Ok((source.clone(), Vec::new())),
    };
    let weights = ModelFile::read(source)?.into_info().details.external_data;
    let mut contents = vec![read_as(source.name(), path)?];
    for name in weights {
        let path = source.weight_file(&name)?;
        contents.push(read_as(name, &path)?);
    }
    Ok((ModelSource::File(source.name().into()), contents))
}

fn read_as(name: String, path: &Path) -> Result<Named> {
    Ok(Named { name, tensor: Tensor::of_file(path)? })
}

/// Does `work` in a folder that holds the files that were sent, if any, and then deletes them.
pub fn with_received_files<T>(received: Vec<Named>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if received.is_empty() {
        return work();
    }
    let folder = writing::temporary_folder()?;
    for Named { name, tensor } in received {
        if !files::stays_inside(&name) {
            return Err(Error::internal(format!("a file was sent as {name}")));
        }
        let path = folder.path().join(name);
        writing::create_folder(path.parent().unwrap_or(folder.path()))?;
        fs::write(&path, tensor.bytes()).map_err(|error| Error::unwritable(&path, &error))?;
    }
    // Messages then name the model by its own name, not by a temporary path.
    std::env::set_current_dir(&folder).map_err(Error::internal)?;
    let result = work();
    std::env::set_current_dir("/").map_err(Error::internal)?;
    result
}
