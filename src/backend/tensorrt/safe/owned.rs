use std::ops::Deref;

use crate::backend::tensorrt::sys::classes::Deletable;
use crate::backend::tensorrt::sys::{Abi, Handle};

/// An object of class `C`, which is deleted when this is dropped, and whatever must outlive it.
///
/// Rust runs `drop` before it drops any field, so the object always goes before its dependencies.
pub struct Owned<C: Deletable, D> {
    handle: Handle<C>,
    dependencies: D,
}

impl<C: Deletable, D> Owned<C, D> {
    /// Returns `None` for a null pointer.
    ///
    /// # Safety
    /// `pointer` is null, or is an object from `abi`'s library that nothing else will delete.
    /// `dependencies` keeps alive all that the object refers to.
    pub unsafe fn new(pointer: *mut C, abi: Abi, dependencies: D) -> Option<Self> {
        // SAFETY: the object lives until `drop`, after which the handle is gone too.
        let handle = unsafe { Handle::new(pointer, abi) }?;
        Some(Self { handle, dependencies })
    }

    pub fn dependencies(&self) -> &D {
        &self.dependencies
    }
}

impl<C: Deletable, D> Deref for Owned<C, D> {
    type Target = Handle<C>;

    fn deref(&self) -> &Handle<C> {
        &self.handle
    }
}

impl<C: Deletable, D> Drop for Owned<C, D> {
    fn drop(&mut self) {
        // SAFETY: `new` was given the object to own. Whatever refers to it holds a reference to
        // this value, so nothing is left that could use it.
        unsafe { self.handle.delete() }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::ptr;
    use std::rc::Rc;

    use super::*;
    use crate::backend::tensorrt::sys::classes::{ICudaEngine, IRuntime};
    use crate::model::{Format, Version};

    /// A C++ object whose only virtual method is a destructor, which records the object's name.
    #[repr(C)]
    struct Fake<'a> {
        vtable: &'a [Option<extern "C" fn(&Fake)>; 2],
        name: &'static str,
        deleted: &'a RefCell<Vec<&'static str>>,
    }

    extern "C" fn delete(this: &Fake) {
        this.deleted.borrow_mut().push(this.name);
    }

    fn own<C: Deletable, D>(fake: &Fake, dependencies: D) -> Owned<C, D> {
        let version = Version { major: 10, minor: 7, patch: 0, build: None };
        let (abi, _) = Abi::of(Format::TensorRt, version).unwrap();
        // SAFETY: the fake outlives the result, and only its destructor is called.
        unsafe { Owned::new(ptr::from_ref(fake).cast_mut().cast(), abi, dependencies) }.unwrap()
    }

    #[test]
    fn a_parent_that_is_dropped_first_is_deleted_after_its_child() {
        let deleted = RefCell::default();
        let fake = |name| Fake { vtable: &[Some(delete); 2], name, deleted: &deleted };
        let fakes = ["runtime", "engine"].map(fake);
        let runtime = Rc::new(own::<IRuntime, _>(&fakes[0], ()));
        let engine = own::<ICudaEngine, _>(&fakes[1], Rc::clone(&runtime));

        drop(runtime);
        assert!(deleted.borrow().is_empty());
        drop(engine);
        assert_eq!(*deleted.borrow(), ["engine", "runtime"]);
    }
}
