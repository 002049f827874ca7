//! Running a graph one slice at a time. Only the tensors that a later node reads are held.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::backend::{Backend, BackendOptions};
use crate::diagnose::layers::quoted;
use crate::error::{Error, ErrorKind, Result};
use crate::model::nodes::{NodeGraph, NodeId, Slice};
use crate::session::Host;
use crate::tensor::{DType, Named, Tensor};
use crate::worker::{Cancel, Launcher, Worker};

/// A worker on this machine, since every tensor goes to it and back.
pub struct Cpu<'a> {
    worker: RefCell<Worker>,
    options: BackendOptions,
    pub cancel: &'a Cancel,
    /// This is empty until something has run.
    pub runtime: RefCell<String>,
}

impl<'a> Cpu<'a> {
    pub fn start(host: &Host, cancel: &'a Cancel) -> Result<Self> {
        let mut options = host.options.clone();
        if host.launcher.remote.is_some() {
            // The paths are the other machine's.
            options = BackendOptions { backend: Backend::Auto, ..BackendOptions::default() };
        }
        let worker = Launcher { remote: None, ..host.launcher.clone() }.start(cancel)?;
        Ok(Self { worker: worker.into(), options, cancel, runtime: RefCell::default() })
    }

    pub fn evaluate(
        &self,
        model: &[u8],
        inputs: Vec<Named>,
        outputs: &[String],
    ) -> Result<Vec<Named>> {
        let (outputs, runtime) = self.worker.borrow_mut().evaluate(
            model,
            inputs,
            outputs,
            &self.options,
            self.cancel,
        )?;
        self.runtime.replace(runtime);
        Ok(outputs)
    }
}

/// A CPU computes float16 nodes in float32, which hides overflows unless results are rounded.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    /// Each result is rounded to the type that the file gives it.
    AsWritten,
    Never,
}

pub struct Execution<'a> {
    graph: &'a NodeGraph,
    cpu: &'a Cpu<'a>,
    rounding: Rounding,
    pub next_node: NodeId,
    held: HashMap<String, Tensor>,
}

impl<'a> Execution<'a> {
    pub fn new(
        graph: &'a NodeGraph,
        cpu: &'a Cpu<'a>,
        rounding: Rounding,
        inputs: &[Named],
    ) -> Self {
        let held = inputs.iter().map(|input| (input.name.clone(), input.tensor.clone())).collect();
        Self { graph, cpu, rounding, next_node: 0, held }
    }

    /// Runs the next slice and returns what it gives, or `None` at the end of the graph.
    pub fn step(&mut self) -> Result<Option<Vec<Named>>> {
        let Some(slice) = self.graph.slice_at(self.next_node) else { return Ok(None) };
        self.next_node = slice.nodes.end;
        if self.graph.is_stored(self.graph.node(slice.nodes.start).output()) {
            return Ok(Some(Vec::new()));
        }
        let outputs = self.run(&slice).map_err(|mut error| {
            if error.kind == ErrorKind::Model {
                let node = quoted(self.graph, slice.nodes.start);
                error.cause = format!("{}, node {node}: {}", self.graph.source, error.cause);
            }
            error
        })?;
        self.held.extend(outputs.iter().map(|output| (output.name.clone(), output.tensor.clone())));
        let is_still_read = |name: &str| {
            self.graph.consumers(name).last().is_some_and(|&last| last >= slice.nodes.end)
        };
        self.held.retain(|name, _| is_still_read(name));
        Ok(Some(outputs))
    }

    fn run(&self, slice: &Slice) -> Result<Vec<Named>> {
        let mut inputs = Vec::new();
        for name in &slice.inputs {
            inputs.push(Named { name: name.clone(), tensor: self.input(slice, name)? });
        }
        let node = self.graph.node(slice.nodes.start);
        let gives_floats = self.graph.dtype(node.output()).is_some_and(DType::is_float);
        let mut outputs = match &inputs[..] {
            // The rounding below is all that such a cast does.
            [input]
                if node.operator == "Cast" && gives_floats && input.tensor.dtype().is_float() =>
            {
                vec![Named { name: node.output().into(), tensor: input.tensor.clone() }]
            }
            _ => {
                self.cpu.evaluate(&self.graph.model_of(slice, &inputs)?, inputs, &slice.outputs)?
            }
        };
        for Named { name, tensor } in &mut outputs {
            let dtype = match self.graph.dtype(name) {
                Some(dtype) if dtype.is_narrow_float() && self.rounding == Rounding::Never => {
                    DType::Float32
                }
                dtype => dtype.unwrap_or(tensor.dtype()),
            };
            *tensor = tensor.clone().into_type(dtype)?;
        }
        Ok(outputs)
    }

    fn input(&self, slice: &Slice, name: &str) -> Result<Tensor> {
        let Some(tensor) = self.held.get(name).cloned() else {
            return Err(Error::new(
                ErrorKind::Model,
                format!(
                    "It reads \"{name}\", which is not a dense tensor that an earlier node gives."
                ),
                "Check the file with onnx.checker, and export it again.",
            ));
        };
        let dtype = self.graph.dtype(name).unwrap_or(tensor.dtype());
        tensor.into_type(if slice.can_widen && dtype.is_narrow_float() {
            DType::Float32
        } else {
            dtype
        })
    }
}
