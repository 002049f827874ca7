use half::{bf16, f16};

use crate::util::choice::choice;

choice! {
    /// An element type, under NumPy's name for it.
    DType {
        /// 32-bit floating point
        Float32 = ("float32", "float32"),
        /// 16-bit floating point
        Float16 = ("float16", "float16"),
        /// 16-bit floating point with float32's range
        Bfloat16 = ("bfloat16", "bfloat16"),
        /// 64-bit floating point
        Float64 = ("float64", "float64"),
        /// 0…255
        Uint8 = ("uint8", "uint8"),
        /// −128…127
        Int8 = ("int8", "int8"),
        /// 0…65535
        Uint16 = ("uint16", "uint16"),
        /// −32768…32767
        Int16 = ("int16", "int16"),
        /// 32-bit integer
        Int32 = ("int32", "int32"),
        /// 64-bit integer
        Int64 = ("int64", "int64"),
        /// One byte, 0 or 1
        Bool = ("bool", "bool"),
    }
}

/// Evaluates `$body` with `$element` naming the Rust type that stores `$dtype`.
macro_rules! with_element {
    ($dtype:expr, $element:ident => $body:expr) => {{
        use $crate::tensor::DType;
        with_element!(@arms $dtype, $element, $body, Float32 f32, Float16 half::f16,
            Bfloat16 half::bf16, Float64 f64, Uint8 u8, Int8 i8, Uint16 u16, Int16 i16,
            Int32 i32, Int64 i64, Bool $crate::tensor::Bool)
    }};
    (@arms $dtype:expr, $element:ident, $body:expr, $($variant:ident $type:ty),+) => {
        match $dtype {
            $(DType::$variant => {
                type $element = $type;
                $body
            })+
        }
    };
}

pub(crate) use with_element;

impl DType {
    /// Returns the number of bytes in one element.
    pub fn size(self) -> usize {
        with_element!(self, T => size_of::<T>())
    }

    pub fn is_narrow_float(self) -> bool {
        matches!(self, Self::Float16 | Self::Bfloat16)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float32 | Self::Float16 | Self::Bfloat16 | Self::Float64)
    }
}

pub trait Element: bytemuck::Pod + Send + Sync {
    const DTYPE: DType;

    fn to_f64(self) -> f64;

    /// Returns the nearest value that the type can hold.
    fn from_f64(value: f64) -> Self;
}

/// A `bool` for which every byte is valid, since tensors come from other programs.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Bool(u8);

macro_rules! elements {
    ($($type:ty, $dtype:ident, $to:expr, $from:expr;)+) => {$(
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;

            fn to_f64(self) -> f64 {
                $to(self)
            }

            fn from_f64(value: f64) -> Self {
                $from(value)
            }
        }
    )+};
}

elements! {
    f32, Float32, f64::from, |value| value as f32;
    f16, Float16, f64::from, |value| f16::from_f32(value as f32);
    bf16, Bfloat16, f64::from, |value| bf16::from_f32(value as f32);
    f64, Float64, f64::from, f64::from;
    u8, Uint8, f64::from, |value: f64| value.round() as u8;
    i8, Int8, f64::from, |value: f64| value.round() as i8;
    u16, Uint16, f64::from, |value: f64| value.round() as u16;
    i16, Int16, f64::from, |value: f64| value.round() as i16;
    i32, Int32, f64::from, |value: f64| value.round() as i32;
    i64, Int64, |value| value as f64, |value: f64| value.round() as i64;
    Bool, Bool, |Bool(byte)| f64::from(byte != 0), |value| Bool(u8::from(value != 0.0));
}
