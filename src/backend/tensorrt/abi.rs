//! Calling C++ virtual methods, and being called as one, by the numbers in `tables`.

use std::ffi::{c_char, c_void};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use super::tables;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Format, Version};
use crate::util::choice::Choice;
use crate::util::text;

pub type Pointer = *mut c_void;
pub type Text = *const c_char;

/// Releases whose vtables only ever grow at the end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    V8,
    V10,
    V11,
    RtxEarly,
    Rtx,
}

impl Family {
    fn product(self) -> Format {
        match self {
            Self::V8 | Self::V10 | Self::V11 => Format::TensorRt,
            Self::RtxEarly | Self::Rtx => Format::TensorRtRtx,
        }
    }
}

type Entries = &'static [(Family, [u32; 3], i32)];

/// An enumerator.
#[derive(Clone, Copy)]
pub struct Number(pub Entries);

/// The slot of a virtual method that takes the tuple `A` and returns `R`.
pub struct Method<A, R>(Entries, PhantomData<fn(A) -> R>);

impl<A, R> Method<A, R> {
    pub const fn new(entries: Entries) -> Self {
        Self(entries, PhantomData)
    }
}

/// Which column of the tables a loaded library answers to.
#[derive(Clone, Copy, Debug)]
pub struct Abi {
    family: Family,
    pub version: Version,
}

impl Abi {
    /// With a notice if the version is newer than any checked. Other versions are refused: a wrong
    /// slot calls another method, which may seem to work.
    pub fn of(product: Format, version: Version) -> Result<(Self, Option<String>)> {
        let (name, found) = (product.label(), [version.major, version.minor]);
        let families =
            || tables::CHECKED.into_iter().filter(|(family, ..)| family.product() == product);
        let Some((family, _, last)) =
            families().rfind(|(_, first, _)| first[0] == found[0] && *first <= found)
        else {
            let ranges = families()
                .map(|(_, [major, from], [_, to])| format!("{major}.{from} to {major}.{to}"));
            return Err(Error::new(
                ErrorKind::Runtime,
                format!("enginescope cannot call {name} {version}."),
                format!("Use {name} {}, or a newer enginescope.", text::joined(ranges, ", ")),
            ));
        };
        let notice = (found > last).then(|| {
            let [major, minor] = last;
            format!("{name} {version} is newer than enginescope knows, and is called as {major}.{minor} is.")
        });
        Ok((Self { family, version }, notice))
    }

    fn look_up(self, entries: Entries) -> Option<i32> {
        let applies = |&&(family, since, _): &&(_, _, _)| {
            family == self.family && since <= self.version.release()
        };
        entries.iter().rfind(applies).map(|&(.., value)| value)
    }

    pub fn number(self, Number(entries): Number) -> Option<i32> {
        self.look_up(entries)
    }

    /// An enumerator that the generator has found in every release that can get here.
    pub fn required(self, number: Number) -> i32 {
        self.number(number).expect("the tables hold every required enumerator")
    }

    /// Which of some `(enumerator, meaning)` pairs a number from TensorRT is.
    pub fn meaning<T: Copy>(self, found: i32, meanings: &[(Number, T)]) -> Option<T> {
        meanings
            .iter()
            .find(|(number, _)| self.number(*number) == Some(found))
            .map(|(_, meaning)| *meaning)
    }

    pub fn has<A, R>(self, method: &Method<A, R>) -> bool {
        self.look_up(method.0).is_some()
    }

    /// Later versions, and RTX, take precision from the ONNX file's types.
    pub fn has_fp16_switch(self) -> bool {
        matches!(self.family, Family::V8 | Family::V10)
    }

    /// Calls a method of an interface that has no implementation pointer, such as the parser.
    ///
    /// # Safety
    /// `this` is a live object of the method's class, and the pointer arguments are valid for it.
    pub unsafe fn call_directly<A: Arguments, R>(
        self,
        this: Pointer,
        method: Method<A, R>,
        arguments: A,
    ) -> R {
        let slot = self.look_up(method.0).expect("optional methods are asked about first");
        // SAFETY: the caller's promise. The generator checked the signature.
        unsafe { call_slot(this, slot, arguments) }
    }

    /// Has `call` use a `Dims const&` of this release's width.
    pub fn with_dims<R>(self, shape: &[usize], call: impl FnOnce(Pointer) -> R) -> R {
        match self.family {
            Family::V8 => call(ptr::from_mut(&mut Dims::new(shape, |axis| axis as i32)).cast()),
            _ => call(ptr::from_mut(&mut Dims::new(shape, |axis| axis as i64)).cast()),
        }
    }

    /// # Safety
    /// `dims` is a `Dims const&` from this release.
    pub unsafe fn read_dims(self, dims: Pointer) -> Option<Vec<i64>> {
        // SAFETY: the caller's promise, and the width that the generator asserts for each family.
        unsafe {
            match self.family {
                Family::V8 => (*dims.cast::<Dims<i32>>()).axes(),
                _ => (*dims.cast::<Dims<i64>>()).axes(),
            }
        }
    }
}

/// TensorRT 8's, which some of its methods take by value.
pub type Dims32 = Dims<i32>;

#[repr(C)]
pub struct Dims<T> {
    rank: i32,
    axes: [T; 8],
}

impl<T: Copy + Into<i64>> Dims<T> {
    pub fn new(shape: &[usize], narrow: fn(usize) -> T) -> Self {
        let axes = std::array::from_fn(|axis| narrow(shape.get(axis).copied().unwrap_or(0)));
        Self { rank: shape.len().min(axes.len()) as i32, axes }
    }

    /// `None` for TensorRT's "no such shape", whose rank is −1.
    fn axes(&self) -> Option<Vec<i64>> {
        Some(
            self.axes
                .get(..usize::try_from(self.rank).ok()?)?
                .iter()
                .map(|&axis| axis.into())
                .collect(),
        )
    }
}

/// Stands for a `Dims` returned by value. It has no values, so only [`Object::call_for_dims`] can
/// call such a method.
pub enum ReturnedDims {}

#[repr(C)]
pub struct InterfaceInfo {
    pub kind: Text,
    pub major: i32,
    pub minor: i32,
}

/// A tuple of C arguments, less `this`.
pub trait Arguments {
    type Function<R>: Copy;

    /// # Safety
    /// As for calling `function`.
    unsafe fn pass_to<R>(self, function: Self::Function<R>, this: Pointer) -> R;
}

macro_rules! arguments {
    ($(($($name:ident: $type:ident),*))+) => {$(
        impl<$($type),*> Arguments for ($($type,)*) {
            type Function<R> = unsafe extern "C" fn(Pointer, $($type),*) -> R;

            unsafe fn pass_to<R>(self, function: Self::Function<R>, this: Pointer) -> R {
                let ($($name,)*) = self;
                // SAFETY: the caller's promise.
                unsafe { function(this, $($name),*) }
            }
        }
    )+};
}

arguments! {
    () (a: A) (a: A, b: B) (a: A, b: B, c: C) (a: A, b: B, c: C, d: D) (a: A, b: B, c: C, d: D, e: E)
}

/// One of TensorRT's objects, deleted when dropped.
pub struct Object {
    public: NonNull<c_void>,
    pub abi: Abi,
}

impl Object {
    /// # Safety
    /// `public` is null, or a public object from `abi`'s library that the caller owns.
    pub unsafe fn own(public: Pointer, abi: Abi) -> Option<Self> {
        NonNull::new(public).map(|public| Self { public, abi })
    }

    pub fn pointer(&self) -> Pointer {
        self.public.as_ptr()
    }

    /// # Safety
    /// The method is one of this object's class, and its pointer arguments are valid for it.
    pub unsafe fn call<A: Arguments, R>(&self, method: Method<A, R>, arguments: A) -> R {
        // SAFETY: a public object is a vtable pointer and then a pointer to its implementation,
        // whose methods the tables number.
        unsafe {
            self.abi.call_directly(*self.pointer().cast::<Pointer>().add(1), method, arguments)
        }
    }

    /// # Safety
    /// As for [`Self::call`].
    pub unsafe fn call_for_dims<A: Arguments>(
        &self,
        Method(entries, _): Method<A, ReturnedDims>,
        arguments: A,
    ) -> Option<Vec<i64>> {
        // SAFETY: the caller's promise. The result is declared by value, because x86-64 and aarch64
        // pass the hidden pointer to it in different registers.
        unsafe {
            match self.abi.family {
                Family::V8 => self.call(Method::<A, Dims<i32>>::new(entries), arguments).axes(),
                _ => self.call(Method::<A, Dims<i64>>::new(entries), arguments).axes(),
            }
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: slot 1 of a public object is its deleting destructor, and `own` was given it.
        unsafe { call_slot::<(), ()>(self.public.as_ptr(), 1, ()) }
    }
}

/// # Safety
/// `this` is a live C++ object whose virtual method in `slot` has this signature.
unsafe fn call_slot<A: Arguments, R>(this: Pointer, slot: i32, arguments: A) -> R {
    // SAFETY: an object begins with a pointer to its table of function pointers.
    unsafe {
        let vtable = *this.cast::<*const A::Function<R>>();
        arguments.pass_to(*vtable.offset(slot as isize), this)
    }
}

/// A Rust value that TensorRT takes for an object of one of its callback interfaces.
#[repr(C)]
pub struct Callback<T> {
    vtable: *const Pointer,
    /// The table, after the two words that the C++ ABI puts before one.
    words: Vec<Pointer>,
    abi: Abi,
    pub state: T,
}

impl<T> Callback<T> {
    const PREAMBLE: usize = 2;
    const SLOTS: usize = 10;

    /// Until [`Self::set`] replaces them, all methods do nothing and return 0. That serves for the
    /// destructors, which TensorRT does not call, and for `getAPILanguage`, where 0 is C++.
    pub fn new(abi: Abi, state: T) -> Box<Self> {
        extern "C" fn nothing() -> usize {
            0
        }
        let mut words = vec![nothing as Pointer; Self::PREAMBLE + Self::SLOTS];
        words[..Self::PREAMBLE].fill(ptr::null_mut());
        Box::new(Self { vtable: words.as_ptr().wrapping_add(Self::PREAMBLE), words, abi, state })
    }

    /// Does nothing if this release lacks the method.
    pub fn set<A: Arguments, R>(&mut self, method: Method<A, R>, function: A::Function<R>) {
        if let Some(slot) = self.abi.look_up(method.0) {
            // SAFETY: every `Function` is a plain function pointer.
            self.words[Self::PREAMBLE + slot as usize] =
                unsafe { std::mem::transmute_copy(&function) };
            self.vtable = self.words.as_ptr().wrapping_add(Self::PREAMBLE);
        }
    }

    pub fn pointer(&self) -> Pointer {
        ptr::from_ref(self).cast_mut().cast()
    }

    /// # Safety
    /// `this` is what [`Self::pointer`] gave for a callback that is still alive.
    pub unsafe fn from_this<'a>(this: Pointer) -> (&'a T, Abi) {
        // SAFETY: the caller's promise.
        let callback = unsafe { &*this.cast::<Self>() };
        (&callback.state, callback.abi)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn abi(product: Format, [major, minor, patch]: [u32; 3]) -> Result<(Abi, Option<String>)> {
        Abi::of(product, Version { major, minor, patch, build: None })
    }

    #[test]
    fn each_version_gets_its_family_and_newer_ones_a_notice() {
        for (product, version, family, has_notice) in [
            (Format::TensorRt, [8, 5, 2], Family::V8, false),
            (Format::TensorRt, [10, 16, 1], Family::V10, false),
            (Format::TensorRt, [10, 17, 0], Family::V10, true),
            (Format::TensorRt, [11, 4, 0], Family::V11, false),
            (Format::TensorRtRtx, [1, 4, 0], Family::RtxEarly, false),
            (Format::TensorRtRtx, [1, 5, 0], Family::Rtx, false),
            (Format::TensorRtRtx, [1, 8, 0], Family::Rtx, true),
        ] {
            let (abi, notice) = abi(product, version).unwrap();
            assert_eq!((abi.family, notice.is_some()), (family, has_notice), "{version:?}");
        }
    }

    #[test]
    fn other_versions_are_refused_by_name() {
        for version in [[7, 2, 3], [8, 4, 3], [9, 2, 0], [12, 0, 0], [1, 5, 0]] {
            let error = abi(Format::TensorRt, version).unwrap_err();
            assert!(error.cause.contains(&text::joined(version, ".")), "{error}");
        }
        assert!(abi(Format::TensorRtRtx, [1, 2, 0]).is_err());
        assert!(abi(Format::TensorRtRtx, [2, 0, 0]).is_err());
    }

    #[test]
    fn a_slot_holds_from_its_first_version() {
        let has = |version| {
            abi(Format::TensorRt, version).unwrap().0.has(&tables::engine::TENSOR_FORMAT_IN_PROFILE)
        };
        assert_eq!([[8, 6, 0], [8, 6, 1], [10, 0, 0]].map(has), [false, true, true]);
    }
}
