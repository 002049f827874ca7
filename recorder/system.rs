//! The few functions of the C library that the standard library does not wrap.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

/// These have the same values on x86-64 and aarch64.
const RTLD_NEXT: *mut c_void = ptr::without_provenance_mut(usize::MAX);
const RTLD_LAZY_IF_LOADED: c_int = 0x1 | 0x4;
const PROT_READ_AND_WRITE: c_int = 0x1 | 0x2;

#[repr(C)]
struct SymbolInfo {
    file: *const c_char,
    others: [*const c_void; 3],
}

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dladdr(address: *const c_void, info: *mut SymbolInfo) -> c_int;
    fn backtrace(frames: *mut *const c_void, room: c_int) -> c_int;
    fn mprotect(start: *mut c_void, length: usize, protection: c_int) -> c_int;
    safe fn getpagesize() -> c_int;
    pub safe fn __errno_location() -> *mut c_int;
    pub fn readlink(path: *const c_char, target: *mut u8, room: usize) -> isize;
    pub fn fileno(stream: *mut c_void) -> c_int;
}

/// The definition that the program would get if this library were not there. Null if there is none.
pub fn next_symbol(name: &CStr) -> *mut c_void {
    // SAFETY: the name is a C string.
    unsafe { dlsym(RTLD_NEXT, name.as_ptr()) }
}

/// A symbol of a library that is loaded already, or of one that it needs.
pub fn symbol_of(library: &CStr, name: &CStr) -> Option<*mut c_void> {
    // SAFETY: both are C strings, and nothing is loaded. The handle is never closed, so the
    // library stays for as long as its functions are held.
    let symbol = unsafe {
        let library = dlopen(library.as_ptr(), RTLD_LAZY_IF_LOADED);
        if library.is_null() { library } else { dlsym(library, name.as_ptr()) }
    };
    (!symbol.is_null()).then_some(symbol)
}

/// The file of the library that an address lies in.
pub fn library_at(address: *const c_void) -> Option<&'static CStr> {
    let mut info = SymbolInfo { file: ptr::null(), others: [ptr::null(); 3] };
    // SAFETY: the address is only looked up. The loader keeps the name as long as the library.
    unsafe {
        (dladdr(address, &raw mut info) != 0 && !info.file.is_null())
            .then(|| CStr::from_ptr(info.file))
    }
}

/// The libraries that the calls on the stack come from, the innermost first.
pub fn calling_libraries() -> Vec<&'static CStr> {
    let mut frames = [ptr::null(); 16];
    // SAFETY: the array has the room that is stated.
    let count = unsafe { backtrace(frames.as_mut_ptr(), frames.len() as c_int) };
    frames.into_iter().take(count as usize).filter_map(library_at).collect()
}

/// The page stays writable, since it may have been so before.
///
/// # Safety
/// `place` lies in a library's data.
pub unsafe fn make_writable(place: *mut usize) -> bool {
    let page = getpagesize() as usize;
    // SAFETY: the caller promises data, which loses nothing by this protection.
    unsafe {
        mprotect(place.map_addr(|at| at / page * page).cast(), page, PROT_READ_AND_WRITE) == 0
    }
}
