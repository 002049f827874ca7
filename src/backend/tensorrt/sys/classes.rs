//! TensorRT's C++ classes, as opaque types under their C++ names.

use std::ffi::CStr;

/// A class that TensorRT implements, and whose methods enginescope calls.
///
/// # Safety
/// `FORWARDS_TO_IMPLEMENTATION` must be true to the class's layout.
pub unsafe trait Class {
    /// Whether an object is a vtable pointer and then a pointer to an implementation object, such
    /// as `VRuntime` for `IRuntime`. The tables then hold the slots of that implementation.
    const FORWARDS_TO_IMPLEMENTATION: bool;
}

/// A class whose objects are deleted by whoever asked for them.
///
/// # Safety
/// The class's first virtual method must be its destructor.
pub unsafe trait Deletable: Class {}

/// A class that enginescope implements, and whose methods TensorRT calls.
pub trait Interface {
    /// The name that `getInterfaceInfo` must give.
    const NAME: &'static CStr;
}

macro_rules! opaque {
    ($($name:ident),+) => {$(
        #[repr(C)]
        pub struct $name([u8; 0]);
    )+};
}

macro_rules! classes {
    (forwards: $forwards:literal, $($name:ident),+) => {$(
        opaque!($name);

        // SAFETY: TensorRT's headers lay these classes out so, in every release.
        unsafe impl Class for $name {
            const FORWARDS_TO_IMPLEMENTATION: bool = $forwards;
        }
    )+};
}

macro_rules! deletable_classes {
    ($($name:ident),+) => {$(
        classes!(forwards: true, $name);

        // SAFETY: these derive from `INoCopy`, whose only virtual method is its destructor.
        unsafe impl Deletable for $name {}
    )+};
}

macro_rules! interfaces {
    ($($name:ident = $text:literal),+) => {$(
        opaque!($name);

        impl Interface for $name {
            const NAME: &'static CStr = $text;
        }
    )+};
}

deletable_classes!(IRuntime, ICudaEngine, IRuntimeConfig, IExecutionContext, IEngineInspector);
deletable_classes!(IBuilder, INetworkDefinition, IBuilderConfig, IHostMemory);

// A profile belongs to its builder, which deletes it.
classes!(forwards: true, IOptimizationProfile);
classes!(forwards: false, IParser, IParserError, IPluginRegistry);

interfaces!(
    ILogger = c"ILogger",
    IOutputAllocator = c"IOutputAllocator",
    IProfiler = c"IProfiler",
    IProgressMonitor = c"IProgressMonitor"
);

// TensorRT 8 still has a parameter of this type, which must be null.
opaque!(IPluginFactory);
