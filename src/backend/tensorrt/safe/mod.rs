//! The ownership layer: a Rust type for each of TensorRT's objects, with safe methods.
//!
//! Each object owns a reference to everything that TensorRT needs to outlive it, so the objects
//! may be dropped in any order:
//!
//! ```text
//! Inspector ─▶ ExecutionContext ─▶ Engine ─▶ Runtime ─▶ Gpu
//!                     └─▶ RuntimeConfig, Profiler, each tensor's TensorMemory
//! Parser ─▶ Network ─┐
//!      BuilderConfig ┼─▶ Builder ─▶ Gpu
//!         HostMemory ┘
//! ```

mod builder;
mod builder_config;
mod context;
mod cuda;
mod engine;
mod inspector;
mod library;
mod monitor;
mod owned;
mod parser;
mod plugins;
mod profiler;
mod runtime;
mod tensor_memory;

pub use self::builder::{Builder, Network};
pub use self::builder_config::{BuilderConfig, OptimizationProfile};
pub use self::context::{BoundContext, ExecutionContext};
pub use self::cuda::{Gpu, driver};
pub use self::engine::{DATA_TYPES, Engine, FORMATS, IoTensor, RuntimeConfig};
pub use self::inspector::Inspector;
pub use self::library::Library;
pub use self::parser::{Parser, ParserError};
pub use self::plugins::StockPlugins;
pub use self::runtime::Runtime;
