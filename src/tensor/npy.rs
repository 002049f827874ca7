//! NumPy's `.npy` files.

use std::io::{self, Write};

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

use super::{DType, Element, Tensor};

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
