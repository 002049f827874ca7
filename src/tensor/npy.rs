//! NumPy's `.npy` files.

use std::io::{self, Write};
use std::path::Path;

use npyz::{AutoSerialize, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::{DType, Element, Tensor};
use crate::error::{Error, Result};
use crate::util::files;

const MAGIC: &[u8] = b"\x93NUMPY";

pub fn is_meant(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "npy")
        || files::read_start(path, MAGIC.len()).is_ok_and(|start| start == MAGIC)
}

pub fn load(path: &Path) -> Result<Tensor> {
    parse(&files::read(path)?).map_err(|why| {
        Error::new(
            format!("{} cannot be read as an array: {why}.", path.display()),
            "Save an array of numbers with numpy.save.",
        )
    })
}

/// In either byte order, and in C or Fortran order.
fn parse(mut bytes: &[u8]) -> Result<Tensor, String> {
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
        _ => return Err(format!("its type, {element}, is not one of plain numbers")),
    };
    let shape: Vec<usize> = header.shape().iter().map(|&axis| axis as usize).collect();
    let length = shape.iter().try_fold(dtype.size(), |length, &axis| length.checked_mul(axis));
    let stored = length.and_then(|length| bytes.get(..length)).ok_or("it is cut off")?;

    let mut tensor = Tensor::zeros(dtype, shape.clone()).map_err(|error| error.cause)?;
    let size = dtype.size();
    if header.order() == Order::C {
        tensor.bytes_mut().copy_from_slice(stored);
    } else {
        for offset in 0..tensor.len() {
            let index = tensor.index_of(offset);
            let from = index.iter().zip(&shape).rev().fold(0, |from, (at, axis)| from * axis + at);
            tensor.bytes_mut()[offset * size..][..size]
                .copy_from_slice(&stored[from * size..][..size]);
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
