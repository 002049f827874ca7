//! The C library's ways to open a file, wrapped to learn which pictures and engines are used.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::io::{Cursor, Write};
use std::mem;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use crate::{spool, system};

/// No picture or model lies in these folders, or has these endings.
const OTHER_FOLDERS: [&[u8]; 4] = [b"/proc/", b"/sys/", b"/etc/", b"/dev/nvidia"];
const OTHER_ENDINGS: [&[u8]; 4] = [b".py", b".pyc", b".so", b"/dev/null"];
const MOST_FILES: usize = 100_000;
const LONGEST_EVENT: usize = 4200;

static COUNT: AtomicUsize = AtomicUsize::new(0);

/// Defines a function of the C library that calls the real one, and then looks at its result.
///
/// The optional mode of `open` is passed as any other argument is, on x86-64 and aarch64 Linux.
macro_rules! wrap {
    (
        $name:ident, $real:ident, $symbol:literal,
        fn($($argument:ident: $type:ty),*) -> $result:ty, $after:expr
    ) => {
        /// # Safety
        /// As for the C library's function.
        pub unsafe fn $real($($argument: $type),*) -> $result {
            static REAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
            if REAL.load(Ordering::Relaxed).is_null() {
                REAL.store(system::next_symbol($symbol), Ordering::Relaxed);
            }
            type Function = unsafe extern "C-unwind" fn($($type),*) -> $result;
            let real = REAL.load(Ordering::Relaxed);
            // SAFETY: the C library has the function, since the program has called it by this name.
            unsafe { mem::transmute::<*mut c_void, Function>(real)($($argument),*) }
        }

        /// # Safety
        /// As for the C library's function.
        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $name($($argument: $type),*) -> $result {
            // SAFETY: the arguments are the caller's own. `after` only reads them and the result.
            unsafe {
                let result = $real($($argument),*);
                $after(result);
                result
            }
        }
    };
}

type Text = *const c_char;

wrap!(
    open,
    real_open,
    c"open",
    fn(path: Text, flags: c_int, mode: c_uint) -> c_int,
    |file| opened(file, flags)
);
wrap!(
    open64,
    real_open64,
    c"open64",
    fn(path: Text, flags: c_int, mode: c_uint) -> c_int,
    |file| opened(file, flags)
);
wrap!(
    openat,
    real_openat,
    c"openat",
    fn(folder: c_int, path: Text, flags: c_int, mode: c_uint) -> c_int,
    |file| opened(file, flags)
);
wrap!(
    openat64,
    real_openat64,
    c"openat64",
    fn(folder: c_int, path: Text, flags: c_int, mode: c_uint) -> c_int,
    |file| opened(file, flags)
);
wrap!(fopen, real_fopen, c"fopen", fn(path: Text, mode: Text) -> *mut c_void, |stream| {
    stream_opened(stream, mode)
});
wrap!(fopen64, real_fopen64, c"fopen64", fn(path: Text, mode: Text) -> *mut c_void, |stream| {
    stream_opened(stream, mode)
});

/// # Safety
/// `stream` is what `fopen` has just returned for `mode`.
unsafe fn stream_opened(stream: *mut c_void, mode: Text) {
    if !stream.is_null() {
        // SAFETY: the stream is open, so its mode was a C string.
        unsafe { opened(system::fileno(stream), c_int::from(*mode as u8 != b'r')) }
    }
}

fn opened(descriptor: c_int, flags: c_int) {
    // SAFETY: each thread has its own `errno`, which the program may still look at.
    unsafe {
        let errno = *system::__errno_location();
        report(descriptor, if flags & 0o3 == 0 { "read" } else { "wrote" });
        *system::__errno_location() = errno;
    }
}

/// This allocates nothing, since a file may be opened in a signal handler or by an allocator.
fn report(descriptor: c_int, kind: &str) -> Option<()> {
    let own_folder = spool::folder().filter(|_| descriptor >= 0)?.as_os_str().as_bytes();
    let mut link = [0; 32];
    write!(&mut link[..], "/proc/self/fd/{descriptor}").ok()?;
    let link = CStr::from_bytes_until_nul(&link).ok()?;

    let mut event = Cursor::new([0; LONGEST_EVENT]);
    write!(event, "{kind} {} ", std::process::id()).ok()?;
    let start = event.position() as usize;
    let room = &mut event.get_mut()[start..LONGEST_EVENT - 1];
    // SAFETY: the link is a C string, and the room is as long as is stated.
    let length = unsafe { system::readlink(link.as_ptr(), room.as_mut_ptr(), room.len()) };
    let path = room.get(..usize::try_from(length).ok()?)?;

    let is_other = OTHER_FOLDERS.iter().chain([&own_folder]).any(|folder| path.starts_with(folder))
        || OTHER_ENDINGS.iter().any(|ending| path.ends_with(ending));
    let end = start + path.len();
    if !is_other && COUNT.fetch_add(1, Ordering::Relaxed) < MOST_FILES {
        spool::append(&event.get_ref()[..=end]);
    }
    Some(())
}
