//! NumPy's `.npy` and `.npz` files.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use npyz::{AutoSerialize, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::{DType, Element, Named, Tensor};
use crate::error::{Error, ErrorKind, Result};
use crate::util::{files, text};

const MAGIC: &[u8] = b"\x93NUMPY";

pub fn is_meant(path: &Path) -> bool {
    is_archive(path) || files::has_ending(path, &["npy"]) || starts_with(path, MAGIC)
}

/// Other zip files, PyTorch's among them, do not start with an array.
pub fn is_archive(path: &Path) -> bool {
    let names_an_array = |start: Vec<u8>| {
        let length = start
            .get(26..28)
            .map_or(0, |length| usize::from(length[0]) | usize::from(length[1]) << 8);
        start.get(30..30 + length).is_some_and(|name| name.ends_with(b".npy"))
    };
    starts_with(path, b"PK\x03\x04") && files::read_start(path, 1024).is_ok_and(names_an_array)
}

fn starts_with(path: &Path, magic: &[u8]) -> bool {
    files::read_start(path, magic.len()).is_ok_and(|start| start == magic)
}

/// A file's only array, or the one of this name in an archive of several.
pub fn load(path: &Path, name: &str) -> Result<Named> {
    let mut arrays = load_all(path)?;
    let position = arrays
        .iter()
        .position(|array| arrays.len() == 1 || array.name == name)
        .ok_or_else(|| {
            let names = text::joined(arrays.iter().map(|array| &array.name), ", ");
            Error::new(
                ErrorKind::Format,
                format!("{} holds {names}, but no \"{name}\".", path.display()),
                "Save the array under the input's name, or by itself.",
            )
        })?;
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
    arrays.map_err(|why| {
        Error::new(
            ErrorKind::Format,
            format!("{} cannot be read as an array: {why}.", path.display()),
            "Save an array of numbers with numpy.save.",
        )
    })
}

fn parse_archive(file: impl Read + Seek) -> Result<Vec<Named>, String> {
    let mut archive = zip::ZipArchive::new(file).map_err(|error| error.to_string())?;
    let count = archive.len();
    let array = |position| {
        let entry = archive.by_index(position).map_err(|error| error.to_string())?;
        let name = String::from_utf8_lossy(entry.name_raw()).trim_end_matches(".npy").to_owned();
        let length = entry.size();
        Ok(Named { tensor: parse(entry, length).map_err(|why| format!("in {name}, {why}"))?, name })
    };
    (0..count).map(array).collect()
}

/// In either byte order, and in C or Fortran order. There are at most `length` bytes to read.
fn parse(mut bytes: impl Read, length: u64) -> Result<Tensor, String> {
    let header = NpyHeader::from_reader(&mut bytes).map_err(|error| error.to_string())?;
    let npyz::DType::Plain(element) = header.dtype() else { return Err("it holds records".into()) };
    let dtype = match (element.type_char(), element.size_field()) {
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
            return Err("it holds Python objects, which are never unpickled".into());
        }
        _ => return Err(format!("its type, {element}, is not one of plain numbers")),
    };
    let shape: Vec<usize> = header.shape().iter().map(|&axis| axis as usize).collect();
    let needed = shape.iter().try_fold(dtype.size(), |needed, &axis| needed.checked_mul(axis));
    needed.filter(|&needed| needed as u64 <= length).ok_or("it is cut off")?;
    let mut tensor = Tensor::zeros(dtype, shape.clone()).map_err(|error| error.cause)?;
    bytes.read_exact(tensor.bytes_mut()).map_err(|_| "it is cut off or damaged")?;
    let size = dtype.size();
    if header.order() == Order::Fortran {
        let stored = tensor.clone();
        for offset in 0..tensor.len() {
            let index = stored.index_of(offset);
            let from = index.iter().zip(&shape).rev().fold(0, |from, (at, axis)| from * axis + at);
            tensor.bytes_mut()[offset * size..][..size]
                .copy_from_slice(&stored.bytes()[from * size..][..size]);
        }
    }
    if element.endianness() == Endianness::Big {
        tensor.bytes_mut().chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
    match (element.type_char(), dtype) {
        (TypeChar::Uint, DType::Int32) => {
            let widened: Vec<i64> =
                tensor.values::<i32>().iter().map(|value| value.cast_unsigned().into()).collect();
            Tensor::from_values(shape, &widened).map_err(|error| error.cause)
        }
        (TypeChar::Uint, DType::Int64) if tensor.values::<i64>().iter().any(|&value| value < 0) => {
            Err("it holds values beyond int64".into())
        }
        _ => Ok(tensor),
    }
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
