//! The vtable slots and enumerators of the TensorRT that the program has loaded.
//!
//! enginescope writes its own tables into the spool's `releases`, as lines of
//! `LIBRARY MAJOR.MINOR.PATCH NAME=VALUE …`.

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::fs;

use crate::spool;

/// The part of one of TensorRT's objects that has its virtual methods.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Object(pub usize);

impl Object {
    /// # Safety
    /// `public` is null, or is one of TensorRT's objects, whose second word leads to this part.
    pub unsafe fn behind(public: *mut c_void) -> Option<Self> {
        // SAFETY: the caller promises that layout.
        (!public.is_null()).then(|| Self(unsafe { *public.cast::<usize>().add(1) }))
    }

    /// # Safety
    /// The object is alive.
    pub unsafe fn vtable(self) -> *mut usize {
        // SAFETY: an object begins with a pointer to its table.
        unsafe { *(self.0 as *const *mut usize) }
    }
}

#[repr(C)]
struct Dims<T> {
    rank: i32,
    sizes: [T; 8],
}

impl<T: Copy + Into<i64>> Dims<T> {
    fn sizes(&self) -> Vec<i64> {
        self.sizes
            .iter()
            .take(usize::try_from(self.rank).unwrap_or(0))
            .map(|&size| size.into())
            .collect()
    }
}

pub struct Release {
    pub title: String,
    pub is_rtx: bool,
    major: u32,
    values: HashMap<String, String>,
}

impl Release {
    /// `encoded` is 8601 for 8.6.1, and 101601 for 10.16.1.
    pub fn find(library: &CStr, encoded: u32) -> Option<Self> {
        let step = if encoded < 10_000 { 1000 } else { 10_000 };
        let version @ [major, minor, patch] = [encoded / step, encoded % step / 100, encoded % 100];
        let is_rtx = library.to_string_lossy().rsplit('/').next()?.contains("tensorrt_rtx");
        let name = if is_rtx { "TensorRT-RTX" } else { "TensorRT" };

        let table = fs::read_to_string(spool::folder()?.join("releases")).ok()?;
        let values_of = |line: &str| {
            let mut words = line.split(' ');
            words.next().filter(|own| *own == name)?;
            let since = Vec::from_iter(
                words.next()?.split('.').filter_map(|part| part.parse::<u32>().ok()),
            );
            let values = words.filter_map(|word| word.split_once('='));
            (since.first() == Some(&major) && since[..] <= version[..])
                .then(|| values.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
        };
        let values = table.lines().rev().find_map(values_of)?;
        Some(Self { title: format!("{name} {major}.{minor}.{patch}"), is_rtx, major, values })
    }

    pub fn word(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    pub fn number(&self, key: &str) -> Option<usize> {
        self.word(key)?.parse().ok()
    }

    /// Calls a method that takes up to a name or a number, and two more numbers. One that takes
    /// fewer leaves the others in their registers. `None` if the release has no such method.
    ///
    /// # Safety
    /// The object is alive, and its method has such arguments and returns an `R`.
    pub unsafe fn call<R>(&self, object: Object, method: &str, arguments: [usize; 3]) -> Option<R> {
        type Method<R> = unsafe extern "C" fn(usize, usize, usize, usize) -> R;
        let [first, second, third] = arguments;
        // SAFETY: the slot is this release's, and the caller vouches for the signature.
        unsafe {
            let method = *object.vtable().add(self.number(method)?).cast::<Method<R>>();
            Some(method(object.0, first, second, third))
        }
    }

    /// # Safety
    /// As for [`Self::call`], of a method that returns a `Dims`.
    pub unsafe fn shape(
        &self,
        object: Object,
        method: &str,
        arguments: [usize; 3],
    ) -> Option<Vec<i64>> {
        // SAFETY: TensorRT 8's sizes are 32 bits wide, and all others' 64.
        unsafe {
            Some(match self.major {
                8 => self.call::<Dims<i32>>(object, method, arguments)?.sizes(),
                _ => self.call::<Dims<i64>>(object, method, arguments)?.sizes(),
            })
        }
    }
}

/// The arguments of a method that takes only a tensor's name.
pub fn named(name: *const c_char) -> [usize; 3] {
    [name as usize, 0, 0]
}
