//! NumPy's `.npy` and `.npz` files.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use ndarray::{ArrayView, ShapeBuilder};
use npyz::{
    AutoSerialize, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder,
};

use super::{DType, Element, Named, Tensor, with_element};
use crate::error::{Error, ErrorKind, Result};
use crate::util::{files, text};

const MAGIC: &[u8] = b"\x93NUMPY";

/// Says why a file holds no usable array.
struct ParseError {
    kind: ErrorKind,
    reason: String,
}

impl From<Error> for ParseError {
    fn from(error: Error) -> Self {
        Self { kind: error.kind, reason: error.cause }
    }
}

fn malformed(reason: impl ToString) -> ParseError {
    ParseError { kind: ErrorKind::Format, reason: reason.to_string() }
}

/// Whether a file is one of NumPy's, by its content or by its name.
pub fn recognizes(path: &Path) -> bool {
    is_archive(path) || files::has_ending(path, &["npy"]) || starts_with(path, MAGIC)
}

/// Other zip files, PyTorch's among them, do not start with an array.
pub fn is_archive(path: &Path) -> bool {
    let Ok(start) = files::read_start(path, 1024) else { return false };
    first_name_in_zip(&start).is_some_and(|name| name.ends_with(b".npy"))
}

/// A zip file's first header has the length of the entry's name at byte 26, and the name at byte
/// 30.
fn first_name_in_zip(start: &[u8]) -> Option<&[u8]> {
    if !start.starts_with(b"PK\x03\x04") {
        return None;
    }
    let length = u16::from_le_bytes(*start.get(26..)?.first_chunk()?);
    start.get(30..)?.get(..length.into())
}

fn starts_with(path: &Path, magic: &[u8]) -> bool {
    files::read_start(path, magic.len()).is_ok_and(|start| start == magic)
}

/// Loads a file's only array, or the array of this name from an archive of several.
pub fn load(path: &Path, name: &str) -> Result<Named> {
    let mut arrays = load_all(path)?;
    let is_only = arrays.len() == 1;
    let Some(position) = arrays.iter().position(|array| is_only || array.name == name) else {
        let names = text::joined(arrays.iter().map(|array| &array.name), ", ");
        return Err(Error::new(
            ErrorKind::Format,
            format!("{} holds {names}, but no \"{name}\".", path.display()),
            "Save the array under the input's name, or by itself.",
        ));
    };
    Ok(arrays.swap_remove(position))
}

pub fn load_all(path: &Path) -> Result<Vec<Named>> {
    let file = File::open(path).map_err(|error| Error::unreadable(path, &error))?;
    let arrays = if is_archive(path) {
        parse_archive(BufReader::new(file))
    } else {
        let length = file.metadata().map_or(u64::MAX, |found| found.len());
        parse(BufReader::new(file), length)
            .map(|tensor| vec![Named { name: files::stem_of(path), tensor }])
    };
    arrays.map_err(|ParseError { kind, reason }| {
        let reason = reason.trim_end_matches('.');
        Error::new(
            kind,
            format!("{} cannot be read as an array: {reason}.", path.display()),
            "Save an array of numbers with numpy.save.",
        )
    })
}

fn parse_archive(file: impl Read + Seek) -> Result<Vec<Named>, ParseError> {
    let mut archive = zip::ZipArchive::new(file).map_err(malformed)?;
    let mut arrays = Vec::new();
    for position in 0..archive.len() {
        let entry = archive.by_index(position).map_err(malformed)?;
        let name = String::from_utf8_lossy(entry.name_raw()).trim_end_matches(".npy").to_owned();
        let length = entry.size();
        let tensor = parse(entry, length).map_err(|ParseError { kind, reason }| ParseError {
            kind,
            reason: format!("in {name}, {reason}"),
        })?;
        arrays.push(Named { name, tensor });
    }
    Ok(arrays)
}

/// Accepts either byte order, and C or Fortran order. There are at most `length` bytes to read.
fn parse(mut bytes: impl Read, length: u64) -> Result<Tensor, ParseError> {
    let header = NpyHeader::from_reader(&mut bytes).map_err(malformed)?;
    let npyz::DType::Plain(element) = header.dtype() else {
        return Err(malformed("it holds records"));
    };
    let dtype = storage_type(&element)?;
    let shape: Vec<usize> = header.shape().iter().map(|&axis| axis as usize).collect();
    let needed = shape.iter().try_fold(dtype.size(), |needed, &axis| needed.checked_mul(axis));
    if needed.is_none_or(|needed| needed as u64 > length) {
        return Err(malformed("it is cut off"));
    }
    let mut tensor = Tensor::zeros(dtype, shape)?;
    bytes.read_exact(tensor.bytes_mut()).map_err(|_| malformed("it is cut off or damaged"))?;
    if element.endianness() == Endianness::Big {
        for value in tensor.bytes_mut().chunks_exact_mut(dtype.size()) {
            value.reverse();
        }
    }
    if header.order() == Order::Fortran {
        tensor = with_element!(dtype, T => {
            let column_major = ArrayView::from_shape(tensor.shape().f(), tensor.values::<T>());
            Tensor::from_view(column_major.map_err(malformed)?)?
        });
    }
    match (element.type_char(), dtype) {
        (TypeChar::Uint, DType::Int32) => {
            let widened = tensor.view::<i32>().mapv(|value| i64::from(value.cast_unsigned()));
            Ok(Tensor::from_view(widened.view())?)
        }
        (TypeChar::Uint, DType::Int64) if tensor.values::<i64>().iter().any(|&value| value < 0) => {
            Err(malformed("it holds values beyond int64"))
        }
        _ => Ok(tensor),
    }
}

/// There are no tensors of uint32 or uint64, so those are first read as signed integers.
fn storage_type(element: &TypeStr) -> Result<DType, ParseError> {
    Ok(match (element.type_char(), element.size_field()) {
        (TypeChar::Bool, _) => DType::Bool,
        (TypeChar::Float, 2) => DType::Float16,
        (TypeChar::Float, 4) => DType::Float32,
        (TypeChar::Float, 8) => DType::Float64,
        (TypeChar::Uint, 1) => DType::Uint8,
        (TypeChar::Uint, 2) => DType::Uint16,
        (TypeChar::Int, 1) => DType::Int8,
        (TypeChar::Int, 2) => DType::Int16,
        (TypeChar::Int | TypeChar::Uint, 4) => DType::Int32,
        (TypeChar::Int | TypeChar::Uint, 8) => DType::Int64,
        (TypeChar::Object, _) => {
            return Err(malformed("it holds Python objects, which are never unpickled"));
        }
        _ => return Err(malformed(format!("its type, {element}, is not one of plain numbers"))),
    })
}

pub fn write(tensor: &Tensor, out: impl Write) -> io::Result<()> {
    fn typed<T: Element + AutoSerialize>(tensor: &Tensor, out: impl Write) -> io::Result<()> {
        write_values(tensor.shape(), tensor.values::<T>().iter().copied(), out)
    }

    match tensor.dtype() {
        DType::Float32 => typed::<f32>(tensor, out),
        DType::Float16 => typed::<half::f16>(tensor, out),
        DType::Float64 => typed::<f64>(tensor, out),
        DType::Uint8 => typed::<u8>(tensor, out),
        DType::Int8 => typed::<i8>(tensor, out),
        DType::Uint16 => typed::<u16>(tensor, out),
        DType::Int16 => typed::<i16>(tensor, out),
        DType::Int32 => typed::<i32>(tensor, out),
        DType::Int64 => typed::<i64>(tensor, out),
        DType::Bool => write_values(tensor.shape(), tensor.bytes().iter().map(|&b| b != 0), out),
        // NumPy has no bfloat16, and float32 holds each of its values exactly.
        DType::Bfloat16 => write_values(tensor.shape(), tensor.to_f32().iter().copied(), out),
    }
}

fn write_values<T: AutoSerialize>(
    shape: &[usize],
    values: impl Iterator<Item = T>,
    out: impl Write,
) -> io::Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&axis| axis as u64).collect();
    let mut writer = WriteOptions::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
    writer.extend(values)?;
    writer.finish()
}
