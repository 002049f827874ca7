//! TensorRT's `IBuilder`, the network that it builds from, and the memory that it builds into.

use std::rc::Rc;

use super::owned::Owned;
use super::{BuilderConfig, Gpu, Library};
use crate::backend::tensorrt::result::could_not;
use crate::backend::tensorrt::sys::Abi;
use crate::backend::tensorrt::sys::classes::{IBuilder, IHostMemory, INetworkDefinition};
use crate::backend::tensorrt::sys::tables::{builder, host_memory, misc};
use crate::error::Result;

pub struct Builder {
    pub(super) object: Owned<IBuilder, Option<Gpu>>,
}

impl Builder {
    /// Only TensorRT-RTX can build with no GPU.
    pub fn new(library: &Library, gpu: Option<Gpu>) -> Result<Rc<Self>> {
        // SAFETY: every release that has this factory returns an `IBuilder` from it.
        let object = unsafe { library.create(c"createInferBuilder_INTERNAL", gpu) }?;
        Ok(Rc::new(Self { object }))
    }

    pub(super) fn abi(&self) -> Abi {
        self.object.abi()
    }

    pub fn build_serialized(
        self: &Rc<Self>,
        network: &Network,
        config: &BuilderConfig,
    ) -> Result<HostMemory> {
        // SAFETY: the network and the configuration are used only during the call. The memory is
        // new, and refers at most to its builder.
        let object = unsafe {
            let arguments = (network.object.as_ptr(), config.as_ptr());
            Owned::new(self.object.call(builder::BUILD, arguments), self.abi(), Rc::clone(self))
        };
        Ok(HostMemory { object: object.ok_or_else(|| could_not("build the engine"))? })
    }
}

/// TensorRT's `INetworkDefinition`, which a parser fills with layers.
pub struct Network {
    pub(super) object: Owned<INetworkDefinition, Rc<Builder>>,
}

impl Network {
    pub fn new(builder: &Rc<Builder>) -> Result<Rc<Self>> {
        let abi = builder.abi();
        let flags = if abi.version.major == 8 {
            1 << abi.required_number(misc::EXPLICIT_BATCH)
        } else if abi.has_fp16_switch() {
            0
        } else {
            1 << abi.required_number(misc::STRONGLY_TYPED)
        };
        // SAFETY: the network is new, and refers only to its builder.
        let object = unsafe {
            let pointer = builder.object.call(builder::CREATE_NETWORK, (flags,));
            Owned::new(pointer, abi, Rc::clone(builder))
        };
        Ok(Rc::new(Self { object: object.ok_or_else(|| could_not("create a network"))? }))
    }
}

/// TensorRT's `IHostMemory`, which holds a serialized engine.
pub struct HostMemory {
    object: Owned<IHostMemory, Rc<Builder>>,
}

impl HostMemory {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the object owns this many bytes, and they stay as they are until it is deleted.
        unsafe {
            let start = self.object.call(host_memory::DATA, ());
            let length = self.object.call(host_memory::SIZE, ());
            std::slice::from_raw_parts(start.cast(), length)
        }
    }
}
